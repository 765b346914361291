/* One result file of cuda_scheduling_examiner. Times are ns since the examiner started. */
#pragma once

#include "model/timeline/arrow.h"

#define SMS_LIMIT 4096

struct gpu_interval {
	u64 begin, end;
};

enum {
	PHASES = 3 /* copy in, execute, copy out */
};

struct gpu_iteration {
	struct gpu_interval whole, phases[PHASES];
	bool has_phases;
};

struct gpu_block {
	struct gpu_interval time;
	u32 number, sm;
};

struct gpu_kernel {
	const char *name; /* or NULL */
	u32 iteration; /* from 1, or 0 if the log has none before it */
	u32 block_count, threads, shared_memory;
	bool has_launch; /* old logs have only the time on the GPU */
	struct gpu_interval launch; /* the call */
	struct gpu_interval time; /* ends at 0 if nobody waited for it */
	VEC(struct gpu_block) blocks; /* those with usable times */
	struct arrow arrow;
};

struct gpu_log {
	const char *path;
	const char *scenario, *label; /* interned */
	s32 pid, tid; /* or NO_ID */
	u64 release_delay;
	VEC(struct gpu_iteration) iterations;
	VEC(struct gpu_kernel) kernels; /* in time order, as the iterations are */
	bool damaged; /* a warning has said how */
};

/* Whether a file looks like JSON. gpu_log_read() then says so if it is not a log. */
bool gpu_log_recognises(const char *path);
/* Returns -1 after reporting an error. The log is to be freed either way. */
int gpu_log_read(struct gpu_log *log, const char *path);
void gpu_log_free(struct gpu_log *log);
