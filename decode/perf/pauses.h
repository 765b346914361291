/*
 * When a recording was off. perf switches its events on and off one by one, and a flight recorder
 * keeps more of a quiet CPU than of a busy one. The records from such times are incomplete, and are
 * left out.
 */
#pragma once

#include "decode/perf/losses.h"
#include "lib/formats/side.h"

struct pause {
	u64 from, to; /* 0 and U64_MAX at the ends of the recording */
};

/* All zeros is a recording that was always on. */
struct pauses {
	VEC(struct pause) list; /* in order, once they are finished */
	VEC(struct side_edge) edges; /* when pt-record switched the recording on or off */
	u64 begin; /* by CLOCK_MONOTONIC_RAW: when it was about to start perf's events, or 0 */
	VEC(struct ring_contents) rings; /* by CPU number + 1 */
	u64 least_ring; /* in bytes; 0 if the rings' size is not known */
};

/* In the first pass, notes a record of @size bytes from a ring that is written over. */
void pauses_note_ring(struct pauses *p, const struct event *event, u32 size);

/* Works out the pauses. One at either end shortens @source, and the others become gaps. */
void pauses_finish(struct pauses *p, struct source *source, struct losses *losses);

/* Whether an event lies in a pause, and is to be left out. */
bool pauses_hide(const struct pauses *p, const struct event *event);
/* The first moment from @time on that lies in a pause, or U64_MAX. */
u64 pauses_next_time(const struct pauses *p, u64 time);

void pauses_free(struct pauses *p);
