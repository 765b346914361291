/*
 * Elapsed time: the one scale on which findings are compared. Each nanosecond in which the program
 * is alive is given away once. The threads that work at that moment share it equally, whether they
 * run or wait for a CPU. If none works, it goes to the threads that wait for others: to those that
 * lack a CPU, since the rest may be waiting for them, or else to those that run. If all sleep, the
 * program has stalled.
 */
#pragma once

#include "lib/base.h"

struct tracked_thread;

/* What a row means to the program's progress. */
enum activity {
	ACTIVITY_NONE, /* it is not alive, or no thread of the program */
	WORKS_RUNNING,
	WORKS_RUNNABLE,
	WAITS_RUNNING, /* for other threads */
	WAITS_RUNNABLE,
	ASLEEP,
	UNSEEN, /* it has had no event yet */
	LOST, /* its state was known, and is not any more */
	ACTIVITIES,
};

/* The elapsed time that one thread would have been given by now, had it always had an activity. */
struct share_clock {
	double base, rate;
	u64 since;
};

static inline double share_clock_read(const struct share_clock *clock, u64 now)
{
	return clock->base + (double)(s64)(now - clock->since) * clock->rate;
}

/* For how long each of these has held. Two readings give how long it held between them. */
struct elapsed_totals {
	u64 alive;
	u64 stalled; /* the program's threads all slept, or waited for one that slept */
	u64 workless; /* it stalled, or all that did not sleep waited for others */
	u64 unknown; /* no thread was seen to work, and some may have worked unseen */
	u64 solo; /* one thread ran, and no other wanted a CPU or stood at a barrier */
	/* While some thread ran, the part of the program's CPUs that it left unused. */
	double spare;
	double spare_each; /* the same, counting only one of those CPUs */
	double imbalance; /* as much of it as threads stood at a barrier, and none lacked a CPU */
};

struct elapsed {
	struct elapsed_totals totals;
	u64 ran_one, ran_several; /* for how long one thread ran, and more than one */
	u64 worked_several; /* for how long more than one ran without waiting for others */
	double cpu_ns_of_several; /* the CPU time of those threads meanwhile */
	unsigned most_running; /* at once, so far: the program's CPUs */
	u64 stall; /* how long the present stall has lasted */
	bool stall_follows_exit; /* the thread that was active last has exited */

	unsigned n[ACTIVITIES];
	unsigned n_held; /* threads that wait at a barrier or the like, and not for new work */
	unsigned n_late; /* threads that sleep, and that others may be waiting for */
	unsigned n_blind; /* reasons why a lost thread may be running: gaps, and CPUs left out */
	u64 since;
	struct share_clock none, working, spinning, kept_waiting, stalled;
};

/* Brings the totals up to @now. */
void elapsed_advance(struct elapsed *e, u64 now);

/* Call it after anything that may change a thread's activity. The thread is booked up to @now. */
void elapsed_follow(struct elapsed *e, struct tracked_thread *thread, u64 now);

/* A reason to be blind comes if @change is 1, and goes if it is -1. */
void elapsed_change_blindness(struct elapsed *e, int change, u64 now);
