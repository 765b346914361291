#include "record/perf/planner.h"

#include <sys/resource.h>
#include <unistd.h>

#include "lib/intern.h"
#include "record/host/probe_event.h"
#include "record/perf/scope.h"

#define OTHER_EVENTS 4 /* on each CPU: PT, samples and perf's dummies */
#define STACK_EVENTS 2 /* besides the samples */
#define OTHER_DESCRIPTORS 16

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
			  both_reasons(tracefs_reason(host), host_paranoid_reason(host, TO_TRACE)));
	if (!host->tracepoints.n)
		plan_drop(plan, tracepoint_groups(), tracefs_reason(host));
	if (!host_allows(host, TO_TRACE))
		plan_drop(plan, tracepoint_groups(), host_paranoid_reason(host, TO_TRACE));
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

static void plan_pt(struct plan *plan)
{
	if (plan_has_users_pt(plan)) {
		plan->groups &= ~PT_GROUPS;
		return;
	}
	if (!(plan->groups & PT_GROUPS))
		return;
	plan->pt = pt_examine(plan->settings->probe);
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

/* For one thread. Processes that run already need so many for each of theirs. */
static u64 descriptors_needed(const struct plan *plan)
{
	struct perf_cpu_map *chosen = plan->on_cpus && plan->target->cpus
					      ? cpulist_parse(plan->target->cpus, CPU_NUMBERS)
					      : NULL;
	u64 cpus = chosen ? (u64)perf_cpu_map__nr(chosen) : plan->cpus;

	perf_cpu_map__put(chosen);
	return (plan_count_tracepoints(plan) + plan->settings->events.n + OTHER_EVENTS +
		(plan->settings->stack_size ? STACK_EVENTS : 0)) *
		       cpus +
	       OTHER_DESCRIPTORS;
}

static struct unavailable_reason descriptors_reason(const struct plan *plan)
{
	u64 needed = descriptors_needed(plan);

	return (struct unavailable_reason){
		intern_format("perf needs up to %llu file descriptors%s, which is above its limit",
			      needed, plan->target->perf_words.n ? " for each thread" : ""),
		plan->on_cpus ? "Ask for a higher `ulimit -Hn`, or record fewer CPUs with -C."
			      : "Ask for a higher `ulimit -Hn`, or record some CPUs with -C."
	};
}

bool plan_save_descriptors(struct plan *plan)
{
	static const enum group order[] = { GROUP_VECTORS,  GROUP_MEMORY, GROUP_POWER,
					    GROUP_SOFTIRQ,  GROUP_IRQ,	  GROUP_IO,
					    GROUP_SYSCALLS, GROUP_SCHED };
	const group_set named = plan->settings->named;

	if (!plan->descriptors_reason.cause)
		plan->descriptors_reason = descriptors_reason(plan);
	for (size_t i = 0; plan_count_tracepoints(plan) && i < 2 * COUNT(order); i++) {
		group_set group = BIT(order[i % COUNT(order)]);

		/* The groups that the user named go last. */
		if ((plan->groups & group) && (i >= COUNT(order) || !(named & group))) {
			plan_drop(plan, group, plan->descriptors_reason);
			return true;
		}
	}
	return false;
}

/* Each start that fails takes seconds, so what is known to fail is not tried. */
static void plan_descriptors(struct plan *plan)
{
	u64 needed = descriptors_needed(plan);
	struct rlimit limit;

	if (plan->host->through_sudo || getrlimit(RLIMIT_NOFILE, &limit) ||
	    needed <= limit.rlim_max)
		return;
	/* With privilege the limit can be raised. The program was forked earlier, and keeps its
	 * own. */
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ needed, needed }) == 0)
		return;
	while (descriptors_needed(plan) > limit.rlim_max && plan_save_descriptors(plan))
		continue;
}

static void plan_cpus(struct plan *plan)
{
	const struct host *host = plan->host;

	if (!target_is_cpus(plan->target))
		plan_drop_cpus(plan, (struct unavailable_reason){
					     "only the program is followed",
					     host_allows(host, TO_WATCH_CPUS)
						     ? "Give -a."
						     : "Give -a, which needs privilege." });
	else if (!host_allows(host, TO_WATCH_CPUS))
		plan_drop_cpus(plan, host_paranoid_reason(host, TO_WATCH_CPUS));
	if (plan->target->cpus)
		plan_drop(plan, BIT(GROUP_IO),
			  (struct unavailable_reason){ "a request may complete on any CPU",
						       "Give -a without -C." });
}

void plan_again(struct plan *plan)
{
	const struct plan_settings *settings = plan->settings;

	*plan = (struct plan){ settings,
			       plan->target,
			       plan->job,
			       plan->host,
			       .on_cpus = true,
			       .groups = settings->wanted,
			       .cgroup_reason = plan->cgroup_reason,
			       .cannot_confine = plan->cannot_confine };
	plan_kernel(plan);
	plan_pt(plan);
	plan->has_cycles = (settings->sample_hz || settings->probe) && can_sample_cycles();
	plan_cpus(plan);
	scope_choose(plan);
	plan_descriptors(plan);
}

struct plan plan_make(const struct plan_settings *settings, const struct target *target,
		      const struct job *job, const struct host *host)
{
	struct plan plan = { settings, target, job, host };

	plan_again(&plan);
	return plan;
}
