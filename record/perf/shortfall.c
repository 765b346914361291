#include "record/perf/shortfall.h"

#include "lib/diag.h"
#include "lib/sys.h"
#include "record/perf/scope.h"

/*
 * Explains why the groups in @which, and the CPUs if @cpus, are not recorded. Groups with the same
 * cause share a message. Returns the number of messages.
 */
static int print_reasons(const struct plan *plan, group_set which, bool cpus, bool is_error)
{
	void (*say)(const char *format, ...) PRINTF(1, 2) = is_error ? diag_error : diag_note;
	int printed = 0;

	which &= ~plan->groups;
	for (enum group first = 0; first <= GROUPS; first++) {
		struct unavailable_reason reason =
			first < GROUPS ? plan->reasons[first] : plan->cpus_reason;
		bool with_cpus = cpus && reason.cause == plan->cpus_reason.cause;
		group_set same = 0;
		buffer what = { 0 };

		for (enum group group = 0; group < GROUPS; group++)
			if (plan->reasons[group].cause == reason.cause)
				same |= which & BIT(group);
		if (!reason.cause || (!same && !with_cpus))
			continue;
		if (with_cpus)
			buffer_printf(&what, "other processes, idle CPUs%s", same ? ", " : "");
		groups_print(&what, same);
		say("%s %s: %s\n  %s", is_error ? "cannot record" : "not recording",
		    buffer_text(&what), reason.cause, reason.way_out);
		vec_free(&what);
		which &= ~same;
		cpus &= !with_cpus;
		printed++;
	}
	return printed;
}

int shortfall_check(const struct plan *plan)
{
	const struct plan_settings *settings = plan->settings;
	const struct host *host = plan->host;
	bool needs_cpus =
		target_is_cpus(plan->target) && (settings->require_all || !plan->target->command);
	bool is_empty = !plan->groups && !plan_has_switch_records(plan) && !settings->events.n &&
			!settings->sample_hz;
	u64 top_hz = read_number(10, INT32_MAX, "/proc/sys/kernel/perf_event_max_sample_rate");

	if (host->open_errno && host->paranoid > TO_SEE_KERNEL && !host->privileged)
		return fail("cannot record anything: %s\n  %s",
			    host_paranoid_reason(host, TO_TRACE).cause,
			    host_paranoid_reason(host, TO_TRACE).way_out);
	if (host->open_errno)
		return fail("cannot record anything: perf_event_open: %s\n"
			    "  A container needs CAP_PERFMON, and a kernel CONFIG_PERF_EVENTS.",
			    strerror(host->open_errno));
	if (settings->sample_hz > top_hz)
		return fail("cannot sample at %llu Hz: kernel.perf_event_max_sample_rate is %llu\n"
			    "  Give --sample at most that.",
			    settings->sample_hz, top_hz);
	if (settings->require_all && settings->stack_size && !plan->has_stacks)
		return fail("cannot record stacks with -a: %s\n  Leave -a out. %s",
			    plan->cgroup_reason.cause, plan->cgroup_reason.way_out);

	/* If nothing at all can be recorded, every missing group is an error. */
	group_set needed = is_empty ? settings->wanted : settings->required;

	return print_reasons(plan, needed, needs_cpus, true) ? -1 : 0;
}

static void report_groups(const struct plan *plan)
{
	group_set notable = plan->settings->named;

	for (enum group group = 0; group < GROUPS; group++)
		if (!groups[group].rare)
			notable |= BIT(group);
	print_reasons(plan, notable, true, false);
	if (!(plan->groups & tracepoint_groups()) && plan_has_switch_records(plan))
		diag_note("of the kernel's events, recording %s context switches%s only",
			  plan->on_cpus ? "the CPUs'" : "the program's",
			  plan->groups & BIT(GROUP_MEMORY) ? " and page faults" : "");
}

static void warn_of_thread_starts(const struct plan *plan)
{
	if (scope_thread_start_ns(plan) <= THREAD_START_LIMIT_NS)
		return;
	diag_warn(
		"each new thread or process of the program will take about %llu ms longer to start:\n"
		"  it inherits %llu events for each of %u CPUs. Give -a, which has no such cost.\n"
		"  Or bind the program to fewer CPUs, or record fewer groups, as with --only sched.",
		scope_thread_start_ns(plan) / NS_PER_MS, plan_count_tracepoints(plan), plan->cpus);
	if (plan->cgroup_reason.cause)
		diag_note("a cgroup would spare it that, but %s\n  %s", plan->cgroup_reason.cause,
			  plan->cgroup_reason.way_out);
}

static void warn_of_stacks(const struct plan *plan)
{
	const struct host *host = plan->host;

	if (plan->settings->stack_size && !plan->has_stacks)
		diag_warn(
			"not recording stacks: with -a only a cgroup keeps them to the program, and %s\n"
			"  Leave -a out. %s",
			plan->cgroup_reason.cause, plan->cgroup_reason.way_out);
	else if (plan->has_stacks && !host_allows(host, TO_SEE_KERNEL))
		diag_warn("recording stacks at samples only, and not where threads block: %s\n  %s",
			  host_paranoid_reason(host, TO_SEE_KERNEL).cause,
			  host_paranoid_reason(host, TO_SEE_KERNEL).way_out);
}

void shortfall_warn(const struct plan *plan)
{
	warn_of_stacks(plan);
	warn_of_thread_starts(plan);
	if (plan->has_all_switches && ((plan->groups & BIT(GROUP_PT)) || plan_has_users_pt(plan)))
		diag_warn("beside PT, perf records the context switches of every process\n"
			  "  Leave PT out to keep them out of the file.");
	if (plan->settings->program_calls && plan->on_cpus && plan->cgroup_reason.cause)
		diag_warn("recording the system calls and faults of every process: %s\n  %s",
			  plan->cgroup_reason.cause, plan->cgroup_reason.way_out);
}

void shortfall_report(const struct plan *plan)
{
	report_groups(plan);
	shortfall_warn(plan);
}
