/* The trace that is being analysed, and the names of what is in it. */
#pragma once

#include "lib/sys.h"
#include "report/analysis/request.h"
#include "report/analysis/tracker/tracker.h"

struct trace {
	const struct model *model;
	struct analysis_request request;
	struct tracked_rows rows;

	/* These are known only once the stream has ended. */
	u64 duration;
	const char *program; /* its name, or NULL if no program is known */
	bool shows_program; /* one is known, and --pid leaves out none of its threads */
	size_t nodes_meeting[NEEDS];
	VEC(const char *) damaged_inputs;
};

/* The CPU that a row stands for, or NULL for any other row. */
static inline const struct tracked_cpu *trace_cpu(const struct trace *trace, u32 row)
{
	return row <= trace->rows.cpus.n ? &trace->rows.cpus.at[row - 1] : NULL;
}

/* Any other row, or NULL for a CPU's. */
static inline const struct tracked_thread *trace_thread(const struct trace *trace, u32 row)
{
	return row > trace->rows.cpus.n ? &trace->rows.threads.at[row - trace->rows.cpus.n - 1]
					: NULL;
}

/* An array of zeros, for an analysis's state, that any row's number may index. The caller frees. */
void *trace_array_by_row(const struct trace *trace, size_t size);
/* The same for the rows of CPUs only. */
void *trace_array_by_cpu(const struct trace *trace, size_t size);

/* The functions below are for an analysis's finish step. */

/* Whether every node meets a need. What some node did not record is not known to be nothing. */
static inline bool trace_meets(const struct trace *trace, enum need need)
{
	return trace->nodes_meeting[need] == trace->model->nodes.n;
}

/* The text for a value of a Paraver type, or "unknown". */
const char *trace_label(const struct trace *trace, u32 type, u64 value);
/* The kind that a view gave to such a value with track_set_kind(), or 0. */
unsigned trace_value_kind(const struct trace *trace, u32 type, u64 value);

const char *trace_row_name(const struct trace *trace, u32 row);
/* The name of a CPU's row, without its socket and core. */
const char *trace_cpu_name(const struct trace *trace, u32 row);
/* The name of the who in a ledger's key, or NULL if there is none. */
const char *trace_who_name(const struct trace *trace, u64 key);
/* The same for a key of PART_BLOCKED, as a sentence names it: "a timer" for the tick. */
const char *trace_waker_in_words(const struct trace *trace, u64 key);
/* The last name that a thread's process had. It is interned. */
const char *trace_command(const struct thread *thread);

/* "the program", or "the threads shown" if those are not just the program's. */
const char *trace_subject(const struct trace *trace);
/* Whether the program has ranks, and no wait of theirs was recorded. */
bool trace_lacks_mpi_waits(const struct trace *trace);
/* How long the program's threads ran, added up. */
u64 trace_running_ns(const struct trace *trace);

/* For how long some thread of the program was alive. It is never 0. */
u64 trace_elapsed_ns(const struct trace *trace);
/* How much of that went to a part, to ITEM_WAITING or to a stall; see tracker/elapsed.h. */
double trace_elapsed_in(const struct trace *trace, enum item item);
/* The elapsed time that each ns of a part in a thread's ledger stands for, on average. */
double trace_weight(const struct tracked_thread *thread, enum item part);
/* Some of the elapsed time in words, such as "1.44 s of 2.10 s". */
const char *trace_part_of_run(const struct trace *trace, double ns);

/* A length of time as text, for an argument of a format. */
#define NS(ns) amount_ns(ns).text
