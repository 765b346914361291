/*
 * The threads that were preempted from a CPU, and still wait. The CPU adds up for how long each
 * preemptor has kept them off it, and a thread takes the growth of those totals when it is booked.
 * So a change of preemptor costs the same, however many threads wait.
 */
#pragma once

#include "report/analysis/tracker/subscribers.h"

/* Call these with the thread and its CPU booked up to @now. */
void preempted_join(struct tracked_thread *thread, struct tracked_cpu *cpu, u64 now);
void preempted_leave(struct tracked_thread *thread);

/* Adds the time from @begin to @end to the totals of the present preemptor, and tells of it. */
void preempted_book(const struct subscribers *to, struct tracked_cpu *cpu, u64 begin, u64 end);

/* What one of the CPU's preemptors has taken from a thread since it was last booked. */
struct taken_time {
	u64 who, ns;
	double elapsed;
};

/* @index is into the CPU's totals. The thread then counts as booked for that preemptor. */
struct taken_time preempted_take(struct tracked_thread *thread, size_t index);

/*
 * Counts a change of preemptor. Returns whether the totals may be mostly of preemptors that are
 * gone. Then book every thread, and call preempted_restart().
 */
bool preempted_count_turn(struct preempted_threads *preempted);
void preempted_restart(struct preempted_threads *preempted);

void preempted_free(struct preempted_threads *preempted);
