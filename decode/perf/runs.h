/*
 * A perf.data is not in time order, but long runs of its records are. The first pass notes where
 * the runs lie, and the second merges them in place.
 */
#pragma once

#include "decode/cursor.h"
#include "decode/perf/parse.h"

struct run {
	u64 time, rank; /* of its earliest event */
	struct segment *segment;
	struct bytes records;
	bool backward; /* the newest record comes first, as in a ring that is written over */
};

/* All zeros is no runs. */
struct runs {
	VEC(struct run) list;
	struct run *growing; /* in the first pass, the run that the next record may join, or NULL */
	struct heap_entry last; /* the time and rank of the last record in that run */
	size_t next; /* in the second pass, the first run that has no cursor yet */
};

/* Whether a record comes from a ring that is written over. perf's own records have no time. */
static inline bool record_is_backward(const struct parsed *parsed)
{
	return parsed->attr->perf.write_backward && parsed->event.time;
}

/* Adds the next record that is an event. Returns -1 after reporting that there are too many runs.
 */
int runs_add(struct runs *runs, struct segment *segment, const u8 *record,
	     const struct parsed *parsed, const char *input);

/* Ends the growing run, where bytes that are not records follow it. */
static inline void runs_break(struct runs *runs)
{
	runs->growing = NULL;
}

/* Call after the last record. Returns the size of all runs in bytes. */
u64 runs_finish(struct runs *runs);

/* Adds a cursor for the next run. It keeps the progress of the parser's source up to date. */
void runs_open_next(struct runs *runs, struct parser *parser, heap *cursors);

/* Opens every run that may hold the next event. Only those that overlap the present are open. */
static inline void runs_open_due(struct runs *runs, struct parser *parser, heap *cursors)
{
	while (runs->next < runs->list.n &&
	       unlikely(!cursors->n || cursors->at->time >= runs->list.at[runs->next].time))
		runs_open_next(runs, parser, cursors);
}

void runs_free(struct runs *runs);
