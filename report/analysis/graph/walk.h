/* Walks the graph back in time, along the path that leads to some position. */
#pragma once

#include "report/analysis/graph/graph.h"

/* Each piece ends where the one before it began. That of a sample has no length. */
struct piece {
	u64 begin, end;
	u64 strand;
	struct span_cause cause;
	bool is_in_transfer; /* it is in the tail of a call of MPI */
};

/* All zeros but for the graph is a walk that has ended. */
struct walk {
	struct graph *graph;
	bool only_sums; /* matter, so that a thread's preemptors may come in any order */
	struct position at;
	u64 floor, strand;
	/* The tails and detours that it is in. Each goes on from a later time than the one before.
	 */
	VEC(struct bound {
		struct position next;
		enum path_part spinning;
		u64 strand; /* that waits */
	})
	bounds;
	/* Unless @next_turn is 0, it is among the turns of a CPU's preemptors, back to @begin. */
	struct {
		u64 begin, next_turn, region;
		u32 cpu;
	} preempted;
};

/* It will go from @from back to the time @floor. */
void walk_start(struct walk *w, struct position from, u64 floor);
/* Returns false once it is there, or once the log has failed. */
bool walk_next(struct walk *w, struct piece *piece);
void walk_free(struct walk *w);
