/*
 * Books the time that has passed, under what held during it. The records of one instant come in no
 * promised order, so the tracker books a thread or a CPU up to the present before it changes
 * either.
 */
#pragma once

#include "report/analysis/tracker/subscribers.h"

static inline struct map *innermost_ledger(const struct tracked_thread *thread,
					   enum instance_kind kind)
{
	return &thread->open[kind].frames.at[thread->open[kind].depth].ledger;
}

/* Adds to the ledgers of a thread's innermost region and task, and to those of its fiber. */
void book_amount(struct tracked_thread *thread, u64 key, u64 amount);

/* The key of the part in which a thread has been since it was last booked. Not for one that has a
 * preempted_from. */
u64 present_part(const struct tracked_thread *thread);

/* Books a thread's time up to @now. For a fiber that is being run, it books its host's. */
void book_thread(const struct subscribers *to, struct tracked_thread *thread, u64 now);

/* Books a CPU's time up to @now, and that of the thread that it runs. */
void book_cpu(const struct subscribers *to, struct tracked_cpu *cpu, u64 now);

/* The same, when the CPU's preemptor may be about to change. */
void book_turn(const struct subscribers *to, struct tracked_cpu *cpu, u64 now);

/* Books a thread, and the CPU that it runs on or was preempted from. */
static inline void book_thread_and_cpu(const struct subscribers *to, struct tracked_thread *thread,
				       u64 now)
{
	struct tracked_cpu *cpu = thread->cpu ?: thread->preempted_from;

	if (cpu)
		book_cpu(to, cpu, now);
	book_thread(to, thread, now);
}
