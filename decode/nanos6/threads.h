/* Matches the runtime's threads to the node's. The trace has only the low 16 bits of each tid. */
#pragma once

#include "decode/nanos6/rank.h"

struct runtime_thread {
	u16 short_tid;
	bool created; /* the trace shows its creation */
	bool is_worker; /* as of the latest event of the second pass */
	u64 first; /* the time of its first event, by the trace's clock */
	struct thread *thread; /* once the threads are settled */
	struct runtime_thread *later; /* the next that was created with the same 16 bits */
};

/* All zeros is no threads. */
struct runtime_threads {
	VEC(struct runtime_thread *) all;
	struct map by_short_tid;
};

/* In the first pass, takes each event that names a thread. @created says that it creates it. */
void runtime_threads_note(struct runtime_threads *threads, u16 short_tid, u64 time, bool created);

/* Once the node's threads are known, matches them, and adds those that the node lacks. */
void runtime_threads_settle(struct runtime_threads *threads, const struct rank *rank);

/*
 * Returns the thread with these 16 bits at @time, which must not fall from call to call, or NULL.
 * Warns about @source if two workers have them at once.
 */
struct runtime_thread *runtime_threads_find(struct runtime_threads *threads, u16 short_tid,
					    u64 time, struct source *source);

void runtime_threads_free(struct runtime_threads *threads);
