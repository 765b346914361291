#include "record/perf/plan.h"

#include <sys/resource.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "record/host/probe_event.h"

/* Enough for 50 ms of the worst syscall storm, during which perf may be kept off its CPU. */
#define DATA_PREFERRED (32 * MIB)
#define AUX_PREFERRED (4 * MIB)
#define ALL_CPUS_BUDGET (512 * MIB)
#define ALL_RANKS_BUDGET GIB
#define DATA_SHARE_MIN (4 * MIB) /* for each CPU, even if that exceeds the budget */
#define AUX_MIN_PAGES 2
#define DATA_MIN (512 * KIB)
#define OVERRUN_DIVISOR 4 /* the buffers may add a quarter to --max-size */
#define OWN_PAGES 2 /* pt-record's, for reading perf's clock */

#define USE_SUDO "Run with --sudo, or ask for: "

group_set tracepoint_groups(void)
{
	group_set set = 0;

	for (enum group group = 0; group < GROUPS; group++)
		if (groups[group].tracepoints && !groups[group].fallback_event)
			set |= BIT(group);
	return set;
}

void plan_tracepoints(const struct plan *plan, enum group group, strings *names)
{
	if ((plan->groups & BIT(group)) && !plan->no_tracepoints)
		group_select(group, &plan->host->tracepoints, names);
}

void plan_drop(struct plan *plan, group_set set, struct unavailable_reason reason)
{
	for (enum group group = 0; group < GROUPS; group++)
		if (plan->groups & set & BIT(group))
			plan->reasons[group] = reason;
	plan->groups &= ~set;
	plan->no_tracepoints |= !(tracepoint_groups() & ~set);
}

void plan_drop_cpus(struct plan *plan, struct unavailable_reason reason)
{
	plan->on_cpus = false;
	plan->cpus_reason = reason;
	for (enum group group = 0; group < GROUPS; group++)
		if (groups[group].needs_cpus)
			plan_drop(plan, BIT(group), reason);
}

static struct unavailable_reason paranoid_reason(const struct host *host, enum privilege wanted)
{
	return (struct unavailable_reason){
		intern_format("kernel.perf_event_paranoid is %d", host->paranoid),
		intern_format(USE_SUDO "sysctl kernel.perf_event_paranoid=%d", (int)wanted - 1)
	};
}

static struct unavailable_reason tracefs_reason(const struct host *host)
{
	if (!host->tracefs)
		return (struct unavailable_reason){
			"tracefs is not mounted",
			USE_SUDO "mount -t tracefs -o mode=755 none /sys/kernel/tracing"
		};
	return (struct unavailable_reason){
		intern_format("%s is readable by root only", host->tracefs),
		intern_format(USE_SUDO "mount -o remount,mode=755,gid=%d %s", getgid(),
			      host->tracefs)
	};
}

static struct unavailable_reason both_reasons(struct unavailable_reason a,
					      struct unavailable_reason b)
{
	return (struct unavailable_reason){ intern_format("%s, and %s", a.cause, b.cause),
					    intern_format("%s; %s", a.way_out,
							  b.way_out + strlen(USE_SUDO)) };
}

static void plan_kernel(struct plan *plan)
{
	const struct host *host = plan->host;

	if (!host->tracepoints.n && !host_allows(host, TO_TRACE))
		plan_drop(plan, tracepoint_groups(),
			  both_reasons(tracefs_reason(host), paranoid_reason(host, TO_TRACE)));
	if (!host->tracepoints.n)
		plan_drop(plan, tracepoint_groups(), tracefs_reason(host));
	if (!host_allows(host, TO_TRACE))
		plan_drop(plan, tracepoint_groups(), paranoid_reason(host, TO_TRACE));
	for (enum group group = 0; group < GROUPS; group++) {
		strings names = { 0 };

		plan_tracepoints(plan, group, &names);
		if ((tracepoint_groups() & BIT(group)) && !names.n)
			plan_drop(plan, BIT(group),
				  (struct unavailable_reason){
					  "this kernel lacks the tracepoints",
					  "Use a kernel that has them, or leave the group "
					  "out with --without." });
		strings_free(&names);
	}
}

static bool user_has_pt(const struct plan_settings *settings)
{
	vec_each(event, &settings->events)
		if (strstr(*event, "intel_pt"))
			return true;
	return false;
}

static void plan_pt(struct plan *plan)
{
	if (user_has_pt(plan->settings)) {
		plan->groups &= ~PT_GROUPS;
		return;
	}
	if (!(plan->groups & PT_GROUPS))
		return;
	plan->pt = pt_examine();
	if (!plan->pt.offers)
		plan_drop(plan, PT_GROUPS,
			  (struct unavailable_reason){
				  "this host has no Intel PT",
				  "It takes an Intel CPU, outside a virtual machine as a "
				  "rule." });
	if (plan->pt.lacks_time)
		plan_drop(plan, PT_GROUPS,
			  (struct unavailable_reason){
				  "perf's clock is not tied to the TSC, so Intel PT would "
				  "have no time",
				  "It takes a stable TSC, and no hypervisor's clock." });
	if (!plan->pt.has_mtc && !(plan->settings->named & BIT(GROUP_PT)))
		plan_drop(plan, PT_GROUPS,
			  (struct unavailable_reason){
				  "this CPU's Intel PT traces every branch, at hundreds of "
				  "MB/s",
				  "To have it all the same, give --with pt." });
	plan_drop(plan, BIT(GROUP_PTWRITE) & ~plan->pt.offers,
		  (struct unavailable_reason){
			  "this CPU has no PTWRITE",
			  "It takes Sapphire Rapids, Alder Lake, Gemini Lake or later." });
	plan_drop(plan, BIT(GROUP_PT_POWER) & ~plan->pt.offers,
		  (struct unavailable_reason){
			  "this CPU has no power event trace",
			  "It takes an Atom from Gemini Lake on, or Alder Lake-N." });
}

static u64 power_of_two_below(u64 n)
{
	return n ? BIT(63 - __builtin_clzll(n)) : 1;
}

/*
 * The pages that this recording may lock. Ranks that record themselves share their user's
 * allowance, but each has its own ulimit.
 */
static u64 lockable_share(const struct plan *plan, u64 page)
{
	const struct job *job = plan->job;
	u64 all = plan->host->lockable, ranks = job->local_size ?: plan->host->cpus;
	struct rlimit own = { 0 };

	if (job->rank < 0 || plan_is_for_node(plan))
		return all;
	getrlimit(RLIMIT_MEMLOCK, &own);
	return MIN(MAX(all / ranks, own.rlim_cur / page), ALL_RANKS_BUDGET / page / ranks);
}

static void plan_buffers(struct plan *plan)
{
	const struct host *host = plan->host;
	u64 page = sysconf(_SC_PAGESIZE);
	u64 preferred =
		MIN(DATA_PREFERRED, MAX(DATA_SHARE_MIN, ALL_CPUS_BUDGET / host->cpus)) / page;

	/*
	 * perf still writes what its buffers hold when it reaches --max-size, so keep them small.
	 */
	if (plan->settings->max_size)
		preferred = MIN(preferred, MAX(DATA_MIN, plan->settings->max_size /
								 OVERRUN_DIVISOR / host->cpus) /
						   page);

	u64 lockable = lockable_share(plan, page);
	/* Each buffer has a page of header. */
	u64 room = MAX((lockable - MIN(lockable, OWN_PAGES)) / host->cpus, 2) - 1;

	if ((plan->groups & BIT(GROUP_PT)) || user_has_pt(plan->settings)) {
		plan->aux_pages = power_of_two_below(MIN(AUX_PREFERRED / page, room / 2));
		plan->aux_pages = MAX(plan->aux_pages, AUX_MIN_PAGES);
		room -= MIN(room, plan->aux_pages);
	}
	plan->data_pages = power_of_two_below(MIN(preferred, room));
}

bool plan_shrink(struct plan *plan)
{
	u64 before = plan->data_pages + plan->aux_pages;

	plan->data_pages = MAX(plan->data_pages / 2, 1);
	if (plan->aux_pages > AUX_MIN_PAGES)
		plan->aux_pages /= 2;
	return plan->data_pages + plan->aux_pages < before;
}

/* Some PMUs can count cycles, but cannot raise the interrupt that sampling needs. */
static bool can_sample_cycles(void)
{
	return !probe_event_try((struct perf_event_attr){ .type = PERF_TYPE_HARDWARE,
							  .config = PERF_COUNT_HW_CPU_CYCLES,
							  .sample_freq = 1,
							  .freq = 1,
							  .disabled = 1,
							  .exclude_kernel = 1,
							  .exclude_hv = 1 });
}

struct plan plan_make(const struct plan_settings *settings, const struct target *target,
		      const struct job *job, const struct host *host)
{
	struct plan plan = { settings, target,		job,
			     host,     .on_cpus = true, .groups = settings->wanted };

	plan_kernel(&plan);
	plan_pt(&plan);
	plan.has_cycles = (settings->sample_hz || settings->probe) && can_sample_cycles();
	if (!target_is_cpus(target))
		plan_drop_cpus(&plan, (struct unavailable_reason){
					      "only the program is followed",
					      host_allows(host, TO_WATCH_CPUS)
						      ? "Give -a."
						      : "Give -a, which needs privilege." });
	else if (!host_allows(host, TO_WATCH_CPUS))
		plan_drop_cpus(&plan, paranoid_reason(host, TO_WATCH_CPUS));
	if (target->cpus)
		plan_drop(&plan, BIT(GROUP_IO),
			  (struct unavailable_reason){ "a request may complete on any CPU",
						       "Give -a without -C." });
	plan_buffers(&plan);
	return plan;
}

bool plan_has_switch_records(const struct plan *plan)
{
	return (plan->settings->wanted & BIT(GROUP_SCHED)) &&
	       (!plan->on_cpus || !(plan->groups & BIT(GROUP_SCHED)));
}

bool plan_is_for_node(const struct plan *plan)
{
	return plan->on_cpus && plan->target->command && plan->job->rank >= 0;
}

bool plan_has_addresses(const struct plan *plan)
{
	return (plan->groups & BIT(GROUP_PT)) || plan->settings->events.n ||
	       plan->settings->sample_hz;
}

/*
 * Explains why the groups in @which, and the CPUs if @cpus, are not recorded. Groups with the same
 * cause share a message. Returns the number of messages.
 */
static int print_reasons(const struct plan *plan, group_set which, bool cpus, bool is_error)
{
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
		diag_note("%s %s: %s\n  %s", is_error ? "cannot record" : "not recording",
			  buffer_text(&what), reason.cause, reason.way_out);
		vec_free(&what);
		which &= ~same;
		cpus &= !with_cpus;
		printed++;
	}
	return printed;
}

int plan_check(const struct plan *plan)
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
			    paranoid_reason(host, TO_TRACE).cause,
			    paranoid_reason(host, TO_TRACE).way_out);
	if (host->open_errno)
		return fail("cannot record anything: perf_event_open: %s\n"
			    "  A container needs CAP_PERFMON, and a kernel CONFIG_PERF_EVENTS.",
			    strerror(host->open_errno));
	if (settings->sample_hz > top_hz)
		return fail("cannot sample at %llu Hz: kernel.perf_event_max_sample_rate is %llu\n"
			    "  Give --sample at most that.",
			    settings->sample_hz, top_hz);

	/* If nothing at all can be recorded, every missing group is an error. */
	group_set needed = is_empty ? settings->wanted : settings->required;

	return print_reasons(plan, needed, needs_cpus, true) ? -1 : 0;
}

void plan_report(const struct plan *plan)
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
