/* Everything in the logs of a run, as spans of time that each have a row to be drawn on. */
#pragma once

#include "decode/gpu/log.h"
#include "model/gpu.h"
#include "model/model.h"

enum span_kind {
	SPAN_WAIT,
	SPAN_ITERATION,
	SPAN_COPY_IN,
	SPAN_EXECUTE,
	SPAN_COPY_OUT,
	SPAN_KERNEL,
	SPAN_LAUNCH,
	SPAN_BLOCK,
	SPAN_KINDS
};

struct span {
	struct gpu_interval time;
	enum span_kind kind;
	struct thread *thread;
	struct gpu_payload payload;
};

struct spans {
	VEC(struct span) list; /* of two spans that touch on a row, the earlier comes first */
	u64 unwaited; /* kernels without an end */
	u64 early; /* kernels with a block before their launch */
};

/* Adds a benchmark's spans, and rows for its kernels. They point into @log. */
void spans_add_log(struct spans *spans, struct gpu_log *log, struct thread *thread);
/* Adds the rows of blocks and SMs, after the last log. */
void spans_place_blocks(struct spans *spans, struct node *node);
