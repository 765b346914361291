#include "report/analysis/call_cost.h"

#define LIMIT_NS 2000 /* anything longer has the program's or the call's own work in it */

struct call_cost call_cost_estimate(const struct trace *trace)
{
	u64 least = U64_MAX, least_gap = U64_MAX;

	vec_each(thread, &trace->rows.threads) {
		least = MIN(least, thread->call.least_ns);
		least_gap = MIN(least_gap, thread->call.least_gap_ns);
	}
	if (least > LIMIT_NS || least_gap > LIMIT_NS)
		return (struct call_cost){ 0 };
	return (struct call_cost){ least, least_gap };
}

u64 call_cost_in_own_code(struct call_cost cost, const struct tracked_thread *thread)
{
	return MIN(cost.in_own_code_ns * thread->call.count,
		   map_get(lifetime_ledger(thread), item_key(PART_OWN, 0)));
}
