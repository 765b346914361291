/* Stalls: a finding for each kind of stall in tracker/stalls.h that held up the program. */
#include "report/analysis/analysis.h"

static u64 stalled_ns(const struct trace *trace, enum item stall)
{
	u64 sum = 0, totals[ITEMS];

	vec_each(thread, &trace->rows.threads) {
		if (!thread->of_program || !thread->thread)
			continue;
		ledger_totals(lifetime_ledger(thread), totals);
		sum += totals[stall];
	}
	return sum;
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	(void)state;
	for (enum item stall = ITEM_STALL; item_is_stall(stall); stall++) {
		u64 ns = stalled_ns(trace, stall);

		if (!ns)
			continue;

		const char *text = intern_format("%s held up %s for %s", item_info(stall).title,
						 trace_subject(trace), NS(ns));

		findings_add(&results->findings, (struct finding){ FINDING_STALL, ns, text });
	}
}

const struct analysis analysis_stalls = {
	.name = "stalls",
	.gives = GIVES_FINDING,
	.finish = finish,
};
