/* How much CPU time the recorder's own processes took. */
#pragma once

#include "report/analysis/trace.h"

struct recorder_clock {
	const struct trace *trace;
	struct tid_on_cpu *by_row;
	struct map ns_by_tid; /* keyed by the node's number and the tid */
};

void recorder_clock_start(struct recorder_clock *clock, const struct trace *trace);
void recorder_clock_free(struct recorder_clock *clock);

/* Takes a value of TYPE_TID. */
void recorder_clock_take(struct recorder_clock *clock, const struct row_value *tid);
/* Counts the threads that were still running at the end of the trace. */
void recorder_clock_stop(struct recorder_clock *clock);

/* The CPU time of the processes named @command that made this recording. */
u64 recorder_clock_read(const struct recorder_clock *clock, const char *command);
