/* Stalls: a finding for each kind of stall in tracker/stalls.h that held up the program. */
#include "report/analysis/analysis.h"

static void finish(void *state, const struct trace *trace, struct results *results)
{
	(void)state;
	for (enum item stall = ITEM_STALL; item_is_stall(stall); stall++) {
		double ns = trace_elapsed_in(trace, stall);
		const char *text =
			intern_format("%s held up %s for %s", item_info(stall).title,
				      trace_subject(trace), trace_part_of_run(trace, ns));

		/* A stalled thread sleeps and runs in system calls, all because of the stall. */
		findings_add(&results->findings,
			     (struct finding){ FINDING_MEMORY_STALL, ns, text,
					       stall_kinds[stall - ITEM_STALL].next_step,
					       BIT(FINDING_BLOCKED) | BIT(FINDING_SYSCALL) });
	}
}

const struct analysis analysis_stalls = {
	.name = "stalls",
	.gives = GIVES_FINDING,
	.finish = finish,
};
