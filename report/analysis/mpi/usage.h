/*
 * What the efficiency is worked out from: how each thread of MPI or OpenMP has used its time. Only
 * the time counts in which some thread is counted, and none is unknown.
 */
#pragma once

#include "report/analysis/analysis.h"

struct thread_usage {
	enum usefulness now;
	u64 since; /* by the clock of the time that counts */
	u64 ns[USEFULNESSES];
	u64 system_ns[USEFULNESSES]; /* of that: preemption, interrupts and stalls */
	bool is_stalled, calls_mpi;
	u64 construct; /* the value of TYPE_TASK_SOURCE */
	struct map by_function; /* its samples in useful time, by TYPE_SAMPLE */
};

struct usage {
	const struct trace *trace;
	struct thread_usage *by_row;
	unsigned n[USEFULNESSES]; /* threads */
	u64 since, counted_ns;
	u64 partly_known_ns; /* in which some threads were counted, and others were unknown */
	struct interval span; /* from the first instant that counts to the last */
	u64 unknown_call_ns; /* in calls whose partners are not known */
	struct map waits; /* the time of USEFUL_NOT by construct, which is 0 outside any */
	u64 first_start, last_finish; /* of MPI; 0 if it was not seen */
};

void usage_open(void *state, const struct trace *trace);
void usage_close(void *state);
/* Counts the time up to the end of the trace. */
void usage_finish(struct usage *usage);

/* The callbacks of an analysis whose state is a struct usage. */
void usage_take_value(void *state, const struct row_value *fact);
void usage_take_noise(void *state, const struct time_spent *fact);
void usage_take_call(void *state, const struct mpi_call_end *fact);

static inline u64 counted_ns(const struct thread_usage *thread)
{
	return thread->ns[USEFUL] + thread->ns[USEFUL_IN_MPI] + thread->ns[USEFUL_NOT];
}
