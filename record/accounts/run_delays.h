/* How long each thread has waited for CPUs, from /proc/PID/task/TID/schedstat. */
#pragma once

#include "lib/map.h"
#include "record/accounts/store.h"

struct run_delays {
	struct store store;
	struct map earlier, latest; /* by pid and tid, run time plus delay; of two rounds */
};

/* Stores a thread's delay, unless it has not run since the previous round and this is no @baseline.
 */
void run_delays_read(struct run_delays *delays, s32 pid, s32 tid, bool baseline);
/* Call it once all threads are read. It forgets the others, whose ids may be used again. */
void run_delays_end_round(struct run_delays *delays);
void run_delays_free(struct run_delays *delays);
