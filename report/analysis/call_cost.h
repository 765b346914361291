/*
 * What it costs to enter a system call, to leave it and to trace it. The two tracepoints lie within
 * that cost, so some of it counts as the call's time and the rest as the program's own code.
 */
#pragma once

#include "report/analysis/trace.h"

/* For each call. Both are 0 if the recording does not tell. */
struct call_cost {
	u64 in_call_ns, in_own_code_ns;
};

/*
 * No call is shorter than the first, and no two follow each other sooner than the second. Typical
 * costs are somewhat higher.
 */
struct call_cost call_cost_estimate(const struct trace *trace);

/* How much of a thread's own code is that cost. */
u64 call_cost_in_own_code(struct call_cost cost, const struct tracked_thread *thread);
