/*
 * PT does not say which thread runs. This follows the recording's own switch records, as perf does,
 * to give PT's events their ids. What it cannot tell is left to model/resolve/.
 */
#pragma once

#include "model/model.h"

struct cpu_thread {
	s32 pid, tid; /* NO_ID after a gap */
	bool known; /* from a record, which overrides the trace's own ids */
};

struct cpu_threads {
	VEC(struct cpu_thread) by_cpu;
	const struct event_class *sw, *pt_start, *lost;
	bool cpu_wide; /* a record of a switch out names the next thread */
};

/* The classes are those of the recording's switch, ITRACE_START and loss events. */
void cpu_threads_init(struct cpu_threads *t, const struct event_class *sw,
		      const struct event_class *pt_start, const struct event_class *lost,
		      bool cpu_wide);
void cpu_threads_free(struct cpu_threads *t);

/* Takes each event that is not from PT, in time order. */
void cpu_threads_note(struct cpu_threads *t, const struct event *event);

/* Gives an event from PT the ids of the thread on its CPU, and sets what is still unresolved. */
void cpu_threads_name(const struct cpu_threads *t, struct event *event);
