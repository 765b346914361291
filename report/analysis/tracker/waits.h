/* Threads that wait for one another, as at a barrier, and which of them arrived last. */
#pragma once

#include "report/analysis/tracker/subscribers.h"

struct waits {
	unsigned n_waiting, n_awaited;
	/* The latest thread whose arrival left no awaited thread at work: its row, and when. */
	u32 last_row;
	u64 last_arrival;
};

/* Books a thread's wait up to @now. Whom a wait is for shows only near its end. */
void waits_book(const struct waits *waits, struct tracked_thread *thread, u64 now);

/* Gives thread->waiting a new value. Call it with 0 once a thread has exited. */
void waits_set(struct waits *waits, const struct subscribers *to, struct tracked_thread *thread,
	       unsigned waiting, u64 now);
