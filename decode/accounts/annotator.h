/*
 * Puts the readings of the kernel's accounts into the stream, between the events. They are no
 * source, since an event would move the timeline, and so change the trace.
 */
#pragma once

#include "decode/clock/align.h"
#include "lib/heap.h"

struct annotator {
	u64 due; /* the trace's time of the next reading, or U64_MAX */
	struct model *model;
	struct aligner *aligner;
	struct annotated_accounts *nodes; /* by node number */
	struct account_feed *feeds;
	heap order; /* of the feeds that have readings left */
};

/* Call it once the outputs are open. It does nothing more if none takes annotations. */
void annotator_open(struct annotator *a, struct model *model, struct aligner *aligner,
		    const source_list *sources);

/* For annotator_advance(). */
void annotator_catch_up(struct annotator *a, u64 time);

/* Call it before each event, with the event's time in the trace. */
static inline void annotator_advance(struct annotator *a, u64 time)
{
	if (unlikely(time > a->due))
		annotator_catch_up(a, time);
}

/* Call it after the last event. The readings that are left go at the last moment. */
void annotator_close(struct annotator *a);
/* It takes one that is all zeros too. */
void annotator_free(struct annotator *a);
