#include "record/perf/launch.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "record/perf/buffers.h"
#include "record/perf/command.h"
#include "record/perf/planner.h"
#include "record/perf/scope.h"
#include "record/process/signals.h"

#define PERF_EXIT_USAGE 129
#define NO_TRACEPOINTS "libtraceevent is necessary" /* in a perf that was built without it */
#define NO_MAPPING "failed to mmap"
#define OTHER_PERF "Name another with --perf; it need not match the kernel."

/* Another tool may have opened PT only for a moment, to see whether it can. */
#define BUSY_TRIES 3
#define BUSY_PAUSE_US 100000

struct launcher {
	struct perf *perf;
	const struct output *output;
	pid_t program;
	const char *messages; /* what perf said at the latest failed attempt; interned */
};

/* SIGKILL soon follows Slurm's SIGTERM, and would leave nothing of a flight recording. */
static bool outlasts_sigterm(const struct plan *plan)
{
	return getenv("SLURM_JOB_ID") && !plan->settings->flight;
}

static bool start_once(struct launcher *l, const struct plan *plan)
{
	strings argv = command_build(plan, l->output->perf_path, intern_format("%d", l->program));
	const struct perf_command command = { &argv, l->output->perf_path,
					      !plan->on_cpus && !plan->follows_cgroup,
					      scope_confinement(plan, l->program),
					      outlasts_sigterm(plan) };

	output_prepare(l->output, plan->host->through_sudo);

	bool started = perf_start(l->perf, &command);

	if (!started) {
		char *messages = perf_messages(l->perf);

		l->messages = intern(messages);
		free(messages);
		perf_close(l->perf);
	}
	strings_free(&argv);
	return started;
}

static bool is_worth_retrying(const struct launcher *l)
{
	return !signals_pending_stop() && !l->perf->never_answered;
}

/* perf gives the errno of a mapping that failed, unless it is EPERM. */
static bool lacks_memory(const char *messages)
{
	bool has_other_cause = strstr(messages, NO_MAPPING " with ") &&
			       !strstr(messages, intern_format(NO_MAPPING " with %d ", ENOMEM));

	return strstr(messages, "mapping pages") ||
	       (strstr(messages, NO_MAPPING) && !has_other_cause);
}

/*
 * Changes the plan to meet perf's latest complaint, and returns whether it could. Buffers may have
 * to shrink because the user's other processes hold part of the locked memory.
 */
static bool adapt(const struct launcher *l, struct plan *plan, int *busy_tries)
{
	if (strstr(l->messages, "record build id in mmap") && !plan->no_build_ids)
		return plan->no_build_ids = true;
	if (strstr(l->messages, "Too many events are opened"))
		return plan_save_descriptors(plan);
	if (strstr(l->messages, strerror(EBUSY)) && ++*busy_tries < BUSY_TRIES)
		return usleep(BUSY_PAUSE_US), true;
	return lacks_memory(l->messages) && !plan->settings->buffers && buffers_shrink(plan);
}

/* Leaves the plan as it was if perf does not start. */
static bool start_fitting(struct launcher *l, struct plan *plan)
{
	struct plan fitted = *plan;

	for (int busy_tries = 0; !start_once(l, &fitted);) {
		plan->no_build_ids = fitted.no_build_ids;
		if (!is_worth_retrying(l) || !adapt(l, &fitted, &busy_tries))
			return false;
	}
	*plan = fitted;
	return true;
}

static struct unavailable_reason reason_in(const char *messages)
{
	const char *line = skip_prefix(messages, "\n  Error:") ?: messages;

	if (strstr(messages, NO_TRACEPOINTS))
		return (struct unavailable_reason){ "this perf was built without libtraceevent",
						    OTHER_PERF };
	line += strspn(line, "\n ");
	return (struct unavailable_reason){
		intern_format("perf says: %.*s", (int)strcspn(line, "\n"), line),
		strstr(line, "busy") ? "Someone else is using Intel PT or LBR; try again later."
				     : "Run the command that --dry-run prints to see all it says."
	};
}

/* Before 5.19, perf tries to map PT's buffer beside each ring that is written over, too. */
static struct unavailable_reason pt_reason_in(const struct plan *plan, const char *messages)
{
	if (plan->settings->flight && !lacks_memory(messages) &&
	    (strstr(messages, NO_MAPPING) || strstr(messages, strsignal(SIGSEGV))))
		return (struct unavailable_reason){
			"this perf cannot keep PT in a flight recorder, which takes perf 5.19 or later",
			OTHER_PERF
		};
	return reason_in(messages);
}

/*
 * Only a denial justifies following the program in place of CPUs. After any other error, that would
 * hide a mistake.
 */
static bool is_denial(const char *messages)
{
	return strcasestr(messages, "permission") || strstr(messages, "perf_event_paranoid");
}

/*
 * Tries the plan without one set of groups after another. perf gives up on everything if one event
 * fails, and does not reliably say which.
 */
static bool start_with_less(struct launcher *l, struct plan *plan)
{
	const group_set kernel = tracepoint_groups();
	const struct {
		group_set groups;
		bool cpus;
	} fallbacks[] = {
		{ PT_GROUPS }, { BIT(GROUP_VECTORS) }, { PT_GROUPS | BIT(GROUP_VECTORS) },
		{ kernel },    { ALL_GROUPS },	       { ALL_GROUPS, true },
	};
	struct unavailable_reason reason = reason_in(l->messages);
	struct unavailable_reason pt_reason = pt_reason_in(plan, l->messages);
	struct plan tried = *plan;

	for (size_t i = 0; i < COUNT(fallbacks) && is_worth_retrying(l); i++) {
		struct plan less = *plan;

		/* The cgroup may be what perf refuses, and it goes before the main groups do. */
		if (plan_has_cgroup(plan) && (fallbacks[i].groups & CALL_GROUPS))
			break;
		plan_drop(&less, fallbacks[i].groups & PT_GROUPS, pt_reason);
		plan_drop(&less, fallbacks[i].groups, reason);
		if (fallbacks[i].cpus && less.on_cpus && plan->target->command &&
		    !plan_is_for_node(plan) && is_denial(l->messages))
			plan_drop_cpus(&less, reason);
		if (less.on_cpus == tried.on_cpus &&
		    (less.groups == tried.groups || less.groups == plan->groups))
			continue;
		tried = less;
		if (start_fitting(l, &less)) {
			*plan = less;
			return true;
		}
		/*
		 * An error without PT is about the tracepoints, and an error with PT but fewer
		 * tracepoints is about PT.
		 */
		if (fallbacks[i].groups == PT_GROUPS)
			reason = reason_in(l->messages);
		else if (!(fallbacks[i].groups & PT_GROUPS))
			pt_reason = pt_reason_in(plan, l->messages);
	}
	return false;
}

/* A node's recorder has no program. Its ranks are added as they join. */
static bool start_in_cgroup(struct launcher *l, struct plan *plan)
{
	const char *cause = cgroup_make(&plan->cgroup);

	if (!cause && l->program)
		cause = cgroup_add(&plan->cgroup, l->program);
	if (!cause && (start_fitting(l, plan) || start_with_less(l, plan)))
		return true;
	cgroup_remove(&plan->cgroup);
	plan->cgroup_reason = cause ? (struct unavailable_reason){ cause, "Run as root." }
				    : reason_in(l->messages);
	return false;
}

/* Gives up a cgroup and a confinement, if perf does not start with them. */
static bool start_in_any_scope(struct launcher *l, struct plan *plan)
{
	while (is_worth_retrying(l)) {
		bool in_cgroup = plan_has_cgroup(plan);

		if (in_cgroup ? start_in_cgroup(l, plan) : start_fitting(l, plan))
			return true;
		if (!in_cgroup && !plan->is_bound && !strstr(l->messages, CANNOT_CONFINE))
			break;
		plan->cannot_confine |= !in_cgroup;
		plan_again(plan);
	}
	return false;
}

int launch(struct perf *perf, struct plan *plan, const struct output *output, pid_t program)
{
	struct launcher l = { perf, output, program, "" };

	if (start_in_any_scope(&l, plan))
		return 0;

	const char *messages = l.messages;
	bool bad_usage = WIFEXITED(perf->status) && WEXITSTATUS(perf->status) == PERF_EXIT_USAGE;

	if (strstr(messages, "unknown option `buildid-mmap"))
		return fail(
			"this perf is too old: recording takes perf 5.12 or later\n  " OTHER_PERF);
	if ((!bad_usage || strstr(messages, NO_TRACEPOINTS)) && start_with_less(&l, plan))
		return 0;
	if (signals_pending_stop())
		return -1;
	if (perf->never_answered)
		return fail(
			"perf is too busy to take commands, as when its own writes to a network\n"
			"  file system cause the context switches that it records.\n"
			"  Give -o a file on a local disk.");
	return fail("perf record did not start%s\n"
		    "  --dry-run prints the command, and --help the options.",
		    messages);
}
