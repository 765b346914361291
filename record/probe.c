#include "record/probe.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/formats/needs.h"
#include "lib/intern.h"
#include "lib/sys.h"

static void print_item(const char *name, bool yes, const char *detail)
{
	printf("  %-17s %-4s%s\n", name, yes ? "yes" : "no", detail);
}

/* @said is the advice that was printed last, which is not repeated. */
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
		else if (groups[group].off_by_default && !plan->reasons[group].cause)
			print_item(groups[group].name, false,
				   intern_format("off by default; give --with %s",
						 groups[group].name));
		else
			print_reason(groups[group].name, plan->reasons[group], &said);
	}
	if ((plan->groups & BIT(GROUP_PT)) && plan->pt.open_errno)
		printf("Intel PT did not open just now (%s). If perf fares no better, it is left out.\n",
		       strerror(plan->pt.open_errno));
}

static void print_missing(const char *view, group_set wanted)
{
	group_set any = wanted & ALL_GROUPS;
	buffer text = { 0 };

	if (wanted == OFFER_POLLED)
		buffer_printf(&text, "needs --counter");
	else if (wanted == OFFER_KERNEL_EVENTS)
		buffer_printf(&text, "needs the privilege to see the kernel");
	else if (wanted == OFFER_MEMORY_TRACEPOINTS)
		buffer_printf(&text, "needs memory, with its tracepoints");
	else
		buffer_printf(&text, "needs %s", any & (any - 1) ? "one of " : "");
	groups_print(&text, any);
	print_item(view, false, buffer_text(&text));
	vec_free(&text);
}

/* Says nothing of a view that only another tool's trace can fill. */
static void print_view(const struct view_needs *view, group_set offers)
{
	group_set wanted = 0;

	for (enum need need = 0; need < NEEDS; need++) {
		for (size_t i = 0; (view->any_of & BIT(need)) && i < NEED_PROVIDERS; i++) {
			const struct provider *provider = &needs[need].providers[i];

			if (provider->offer & offers) {
				print_item(view->name, true, provider->what);
				return;
			}
			wanted |= provider->offer;
		}
	}
	if (wanted)
		print_missing(view->name, wanted);
}

static group_set offers_of(const struct plan *plan)
{
	group_set offers = plan->groups | OFFER_ALWAYS;

	if (plan_has_switch_records(plan))
		offers |= OFFER_SWITCH_RECORDS;
	if ((plan->groups & BIT(GROUP_MEMORY)) && !plan->no_tracepoints)
		offers |= OFFER_MEMORY_TRACEPOINTS;
	if (host_allows(plan->host, TO_SEE_KERNEL))
		offers |= OFFER_KERNEL_EVENTS;
	if (plan->has_cycles)
		offers |= OFFER_CYCLES;
	return offers;
}

/* Returns what the counters offer to views. */
static group_set print_counters(const struct counter_requests *counters)
{
	const char *said = NULL;
	group_set have = 0;

	printf("\nCounters\n");
	if (!counters->all.n)
		printf("  None is on by default here. Give --counter EVENT to try one.\n");
	vec_each(request, &counters->all) {
		if (request->place) {
			print_item(request->counter.name, true, request->place);
			have |= request->is_frequency ? OFFER_APERF : OFFER_POLLED;
		} else {
			print_reason(request->counter.name, request->reason, &said);
		}
	}
	return have;
}

void probe_print(const struct plan *plan, const struct counter_requests *requests)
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

	group_set counters = print_counters(requests);

	printf("\nViews\n");
	for (const struct view_needs *view = view_catalog; view->name; view++)
		print_view(view, offers_of(plan) | counters);
}
