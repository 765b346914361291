/*
 * Who kept preempted threads off a CPU, turn by turn. Each turn is logged once, however many
 * threads waited through it, and one span of each such thread points to its last turn.
 *
 * Turns form blocks, and blocks form larger ones. The log has each block's sums by preemptor, so
 * that any stretch of it can be added up in logarithmic time.
 */
#pragma once

#include "lib/map.h"
#include "report/analysis/graph/graph.h"

/* One CPU's log. All zeros is an empty one. */
struct preemptors {
	u64 place; /* of the latest turn */
	u64 n_turns;
	VEC(struct open_block {
		u64 before; /* the place of the turn before its first */
		struct map ns_by_who;
	})
	blocks; /* the smallest first */
};

/* @who is as cpu_preemptor() gives it, and @ns is not 0. */
void preemptors_add(struct graph *g, struct preemptors *p, u64 who, u64 ns);
void preemptors_free(struct preemptors *p);

struct preemptor_turn {
	u64 who, ns;
};

/*
 * Reads the turn at @place, and moves that to the turn before. Up to @unordered_ns back, the sums
 * of a block may stand in for its turns. If the log has failed, it sets g->log.error.
 */
struct preemptor_turn preemptors_read(struct graph *g, u64 *place, u64 unordered_ns);

/* If the CPU that a thread was preempted from is idle, it has moved to another CPU's queue. */
static inline struct span_cause preemptor_cause(u64 who, u64 region, u32 cpu)
{
	if (who == OWNER_IDLE)
		return (struct span_cause){ .region = region, .part = PATH_QUEUED };
	return (struct span_cause){ who, region, .cpu = cpu, PATH_PREEMPTED };
}
