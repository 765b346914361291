#include "record/probe.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/sys.h"

/* Beside the groups. */
#define SWITCH_RECORDS BIT(GROUPS)
#define ANYTHING BIT(GROUPS + 1)
#define MEMORY_TRACEPOINTS BIT(GROUPS + 2)
#define CYCLES BIT(GROUPS + 3)
#define POLLED BIT(GROUPS + 4)
#define APERF BIT(GROUPS + 5)
#define INTERRUPTS (BIT(GROUP_IRQ) | BIT(GROUP_SOFTIRQ) | BIT(GROUP_VECTORS))

/* By pt-report's names, each with its sources, the best first. */
static const struct offer {
	const char *view;
	struct {
		group_set any_of;
		const char *what;
	} sources[3];
} offers[] = {
	{ "thread-id",
	  { { BIT(GROUP_SCHED), "sched_switch" }, { SWITCH_RECORDS, "switch records" } } },
	{ "preemptions",
	  { { BIT(GROUP_SCHED), "sched_switch" }, { SWITCH_RECORDS, "switch records" } } },
	{ "syscalls", { { BIT(GROUP_SYSCALLS), "raw_syscalls" } } },
	{ "interrupts", { { INTERRUPTS, "interrupt tracepoints" } } },
	{ "running-on",
	  { { BIT(GROUP_SCHED), "sched_switch" }, { SWITCH_RECORDS, "switch records" } } },
	{ "page-faults", { { BIT(GROUP_MEMORY), "a tracepoint or a software event" } } },
	{ "memory-stalls", { { MEMORY_TRACEPOINTS, "reclaim and compaction tracepoints" } } },
	{ "samples",
	  { { CYCLES, "cycles, with --sample" }, { ANYTHING, "cpu-clock, with --sample" } } },
	{ "frequency",
	  { { BIT(GROUP_PT), "PT's CBR" },
	    { BIT(GROUP_POWER), "power:cpu_frequency, if the kernel sets the frequency" },
	    { APERF, "APERF/MPERF" } } },
	{ "cstate-requested",
	  { { BIT(GROUP_PT_POWER), "PT's MWAIT" }, { BIT(GROUP_POWER), "power:cpu_idle" } } },
	{ "cstate-entered", { { BIT(GROUP_PT_POWER), "PT's PWRE and PWRX" } } },
	{ "wake", { { BIT(GROUP_PT_POWER), "PT's PWRX" } } },
	{ "stopped", { { BIT(GROUP_PT_POWER), "PT's EXSTOP" } } },
	{ "ptwrite", { { BIT(GROUP_PTWRITE), "PT's PTWRITE" } } },
	{ "regions", { { ANYTHING, "libptmark" } } },
	{ "instants", { { ANYTHING, "libptmark" } } },
	{ "counters", { { ANYTHING, "libptmark" } } },
	{ "jobs", { { ANYTHING, "libptmark" } } },
	{ "polled", { { POLLED, "counters" } } },
	{ "hardware-counters", { { ANYTHING, "libptmark, with --region-counters" } } },
	{ "lost", { { ANYTHING, "perf's own count" } } },
};

static void print_item(const char *name, bool yes, const char *detail)
{
	printf("  %-17s %-4s%s\n", name, yes ? "yes" : "no", detail);
}

static void print_reason(const char *name, struct unavailable_reason reason, const char **said)
{
	print_item(name, false, reason.cause ?: "not asked for");
	if (reason.way_out && reason.way_out != *said)
		printf("%24s%s\n", "", reason.way_out);
	*said = reason.way_out;
}

static void print_groups(const struct plan *plan)
{
	const char *said = NULL;

	printf("\nGroups\n");
	if (plan->on_cpus)
		print_item("(-a)", true, "other processes and idle CPUs");
	else
		print_reason("(-a)", plan->cpus_reason, &said);
	for (enum group group = 0; group < GROUPS; group++) {
		if (plan->groups & BIT(group))
			print_item(groups[group].name, true, groups[group].about);
		else
			print_reason(groups[group].name, plan->reasons[group], &said);
	}
	if ((plan->groups & BIT(GROUP_PT)) && plan->pt.open_errno)
		printf("Intel PT did not open just now (%s). If perf fares no better, it is left out.\n",
		       strerror(plan->pt.open_errno));
}

static void print_view(const struct offer *offer, group_set have)
{
	buffer needs = { 0 };
	group_set any = 0;

	for (size_t i = 0; i < COUNT(offer->sources); i++) {
		if (offer->sources[i].any_of & have) {
			print_item(offer->view, true, offer->sources[i].what);
			return;
		}
		any |= offer->sources[i].any_of & ALL_GROUPS;
	}
	buffer_printf(&needs, offer->sources[0].any_of == POLLED ? "needs --counter"
			      : !any		? "needs memory, with its tracepoints"
			      : any & (any - 1) ? "needs one of "
						: "needs ");
	groups_print(&needs, any);
	print_item(offer->view, false, buffer_text(&needs));
	vec_free(&needs);
}

static group_set sources_of(const struct plan *plan)
{
	bool stalls = (plan->groups & BIT(GROUP_MEMORY)) && !plan->no_tracepoints;

	return plan->groups | ANYTHING | (plan_has_switch_records(plan) ? SWITCH_RECORDS : 0) |
	       (stalls ? MEMORY_TRACEPOINTS : 0) | (plan->has_cycles ? CYCLES : 0);
}

/* Returns which of the sources above they are. */
static group_set print_counters(const struct polling *polling)
{
	const char *said = NULL;
	group_set have = 0;

	printf("\nCounters\n");
	if (!polling->requests.n)
		printf("  None is on by default here. Give --counter EVENT to try one.\n");
	vec_each(request, &polling->requests) {
		if (request->place) {
			print_item(request->counter.name, true, request->place);
			have |= request->is_frequency ? APERF : POLLED;
		} else {
			print_reason(request->counter.name, request->reason, &said);
		}
	}
	return have;
}

void probe_print(const struct plan *plan, const struct polling *polling)
{
	const struct host *host = plan->host;
	u64 page = sysconf(_SC_PAGESIZE);
	struct utsname system;

	uname(&system);
	printf("Linux %s on %s, %u CPU%s; %s\n", system.release, system.machine, host->cpus,
	       plural(host->cpus), *vec_last(&host->perf));
	printf("perf_event_paranoid is %d%s; buffers of %s for each CPU\n", host->paranoid,
	       host->privileged ? ", which perf may ignore" : "",
	       amount_bytes((plan->data_pages + plan->aux_pages) * page).text);
	print_groups(plan);

	group_set counters = print_counters(polling);

	printf("\nViews\n");
	for (size_t i = 0; i < COUNT(offers); i++)
		print_view(&offers[i], sources_of(plan) | counters);
}
