/* The kernel's own accounts, as side data has them. Times are by CLOCK_MONOTONIC_RAW. */
#pragma once

#include "lib/base.h"

#define QUOTAS_FACT "quotas-watched"

struct side_run_delay {
	u64 time;
	s32 pid, tid;
	u64 ns; /* that the thread has waited for CPUs since its birth */
};

/*
 * The next two have increases, and beside them the kernel's totals, or 0. By those, a reader counts
 * only once what several recorders on a node have all seen.
 */

/* A cgroup's throttled time grew by @ns between two readings. The cgroup's path follows. */
struct side_throttle {
	u64 begin, end, ns;
	u64 quota_ns, period_ns;
	u64 total_ns;
};

/* What the hypervisor took from a CPU since its previous reading, and how long it was not idle. */
struct side_steal {
	u64 time;
	u32 cpu, reserved;
	u64 stolen_ns, busy_ns;
	u64 total_stolen_ns, total_busy_ns;
};

/* The name of the signal that ended the process follows, or "" if it exited. */
struct side_ending {
	s32 pid, rank;
	s32 exit_status; /* -1 after a signal */
};
