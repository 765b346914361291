#include "record/perf/launch.h"

#include <stdio.h>
#include <sys/wait.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "record/perf/command.h"
#include "record/process/signals.h"

#define PERF_EXIT_USAGE 129
#define NO_TRACEPOINTS "libtraceevent is necessary" /* in a perf that was built without it */
#define OTHER_PERF "Name another with --perf; it need not match the kernel."

struct launcher {
	struct perf *perf;
	const struct output *output;
	char program[16];
	const char *messages; /* what perf said at the latest failed attempt; interned */
};

static bool start_once(struct launcher *l, const struct plan *plan)
{
	strings argv = command_build(plan, l->output->perf_path, l->program);

	output_prepare(l->output, plan->host->through_sudo);

	bool started = perf_start(l->perf, &argv, plan->host->through_sudo);

	if (!started) {
		char *messages = perf_messages(l->perf);

		l->messages = intern(messages);
		free(messages);
		perf_close(l->perf);
	}
	strings_free(&argv);
	return started;
}

/*
 * Retries with smaller buffers, since the user's other processes may hold part of the locked
 * memory. Also retries without build ids on an old kernel.
 */
static bool start_fitting(struct launcher *l, struct plan *plan)
{
	while (!start_once(l, plan)) {
		bool no_memory = strstr(l->messages, "mapping pages") ||
				 strstr(l->messages, "failed to mmap");

		if (!plan->no_build_ids && strstr(l->messages, "record build id in mmap")) {
			plan->no_build_ids = true;
			continue;
		}
		if (!no_memory || plan->settings->buffers || !plan_shrink(plan))
			return false;
	}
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
	struct unavailable_reason reason = reason_in(l->messages), pt_reason = reason;
	struct plan tried = *plan;

	for (size_t i = 0; i < COUNT(fallbacks) && !signals_pending_stop(); i++) {
		struct plan less = *plan;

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
			pt_reason = reason_in(l->messages);
	}
	return false;
}

int launch(struct perf *perf, struct plan *plan, const struct output *output, pid_t program)
{
	struct launcher l = { perf, output };

	snprintf(l.program, sizeof(l.program), "%d", program);
	if (start_fitting(&l, plan))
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
	return fail("perf record did not start%s\n"
		    "  --dry-run prints the command, and --help the options.",
		    messages);
}
