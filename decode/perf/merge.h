/* The second pass over a perf.data: its records, its PT and its gaps, merged by time. */
#pragma once

#include "decode/perf/parse.h"
#include "decode/perf/pt/cpu_threads.h"
#include "lib/heap.h"

/* All zeros before the first event. */
struct merge {
	heap cursors;
	bool started;
	bool first_taken; /* the event of the first cursor has been handed out */
	struct run_cursor *leader; /* the first cursor, if it may go on alone; else NULL */
	u64 lead_ends; /* when another cursor, a run or a pause is next due */
	struct parsed member; /* of a group read */
	struct cpu_threads cpu_threads; /* only with PT */
};

/* The next() of a struct perf_input's source. */
const struct event *merge_next(struct source *source);

void merge_free(struct merge *m);
