/*
 * CPU quotas. The kernel says for how long a quota stopped the program, and only roughly when. So
 * within each such window, the program's waits for a CPU are put down to the quota until that time
 * is used up, unless its own threads have the CPU.
 */
#pragma once

#include "report/analysis/tracker/subscribers.h"

struct quotas {
	struct throttling *by_node;
	size_t n_nodes;
	u64 due; /* no node's time is used up before then */
};

/* @cpus is the tracker's array by row. */
void quotas_init(struct quotas *quotas, const struct model *model, struct tracked_cpu *cpus);
void quotas_free(struct quotas *quotas);

/* Takes an ANNOTATION_THROTTLED or an ANNOTATION_THROTTLED_END. */
void quotas_take(struct quotas *quotas, const struct subscribers *to, struct throttling *throttling,
		 const struct record *annotation);

/* Call it after a change of a CPU's owner or of its preempted threads, if a window is open. */
void quotas_follow(struct quotas *quotas, struct tracked_cpu *cpu, u64 now);

/* How much of a woken thread's wait, which ends now, is put down to the quota. */
u64 quotas_claim(struct quotas *quotas, struct throttling *throttling, u64 waited_ns, u64 now);

/* Call it before anything that happens at @due or later. */
void quotas_catch_up(struct quotas *quotas, const struct subscribers *to, u64 now);
