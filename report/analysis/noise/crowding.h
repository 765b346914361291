/*
 * Crowding: threads that take turns on some CPUs while other processes hold the rest of the
 * program's are waiting for those processes, although only their own threads preempt them.
 */
#pragma once

#include "report/analysis/noise/thieves.h"

struct crowding {
	const struct trace *trace;
	struct crowded_cpu *by_row;
	bool shares_affinity; /* so far, any thread may run wherever one of them has run */
	u64 forgot_at;
	VEC(const struct tracked_cpu *) used; /* by the program since then */
	u64 most_program_ns; /* on one CPU */
	unsigned n_taken; /* of the program's CPUs, by other processes */
	u64 since;
	double lost_each; /* what a CPU would have of @lost by now, had it always been taken */

	double lost; /* the elapsed time that the taken CPUs would have saved */
	struct thefts thefts; /* the same, by who had them */
};

void crowding_start(struct crowding *c, const struct trace *trace);
/* Call it before a thread's state changes. */
void crowding_advance(struct crowding *c, u64 now);
void crowding_change_owner(struct crowding *c, const struct owner_change *change);
/* Forgets which CPUs are the program's. Call it when an affinity is set, and at the end. */
void crowding_forget(struct crowding *c, u64 now);
void crowding_free(struct crowding *c);
