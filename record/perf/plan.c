#include "record/perf/plan.h"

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

u64 plan_count_tracepoints(const struct plan *plan)
{
	strings names = { 0 };

	for (enum group group = 0; group < GROUPS; group++)
		plan_tracepoints(plan, group, &names);

	u64 count = names.n;

	strings_free(&names);
	return count;
}

bool plan_has_users_pt(const struct plan *plan)
{
	vec_each(event, &plan->settings->events)
		if (strstr(*event, "intel_pt"))
			return true;
	return false;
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
