/* What the events named "gpu:*" carry. Each begins or ends a span, and both ends carry the same. */
#pragma once

#include "model/timeline/arrow.h"

struct gpu_payload {
	u32 iteration; /* from 1, or 0 outside any */
	u32 blocks, threads, shared_memory; /* of a kernel; the last two for each block */
	u32 block, sm; /* from 0, as CUDA counts them */
	const char *kernel; /* a name, or NULL */
	struct lane *slot; /* a row that this kernel or block has to itself while it lasts */
	struct lane *sm_lane;
	struct arrow *arrow; /* shared by a launch and its first block; else NULL */
};
