/*
 * A perf.data is not in time order, but long runs of its records are. The first pass notes where
 * the runs lie, and the second merges them in place.
 */
#pragma once

#include "decode/cursor.h"
#include "decode/perf/parse.h"

struct run {
	u64 time, rank; /* of its earliest event */
	struct stretch records;
	bool backward; /* the newest record comes first, as in a ring that is written over */
};

/* All zeros is no runs. */
struct runs {
	VEC(struct run) list;
	struct run *growing; /* in the first pass, the run that the next record may join, or NULL */
	struct heap_entry last; /* the time and rank of the last record in that run */
	size_t next; /* in the second pass, the first run that has no cursor yet */
	bool has_unread; /* a warning has said that some run could not be read to its end */
};

struct run_cursor {
	struct cursor cursor;
	struct parsed now;
	struct parser *parser;
	struct runs *runs;
	u32 order; /* of its run */
	struct stretch_reader reader;
	struct bytes rest; /* of @reversed */
	u8 reversed[]; /* a backward run's records, the oldest first */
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

/* When the first run begins that has no cursor yet. */
static inline u64 runs_next_time(const struct runs *runs)
{
	return runs->next < runs->list.n ? runs->list.at[runs->next].time : U64_MAX;
}

/*
 * Moves a cursor on if its next record is a plain sample before @until, and returns whether it did.
 * The cursor's rank is left as it was.
 */
static ALWAYS_INLINE bool run_advance_before(struct run_cursor *c, u64 until)
{
	const u8 *record = stretch_peek(&c->reader);
	struct attr *attr = record ? plain_attr_of(c->parser, record) : NULL;

	if (!attr || ((const struct plain_sample *)record)->time >= until)
		return false;
	stretch_skip(&c->reader);
	plain_parse(attr, record, &c->now);
	return true;
}

void runs_free(struct runs *runs);
