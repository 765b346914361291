/* One of several streams of events, each in time order, that a source merges into one. */
#pragma once

#include "lib/heap.h"
#include "model/event.h"

/* Events of one instant come in this order. */
#define RANK_RESUMED (0ULL << 60)
#define RANK_RECORD (1ULL << 60)
#define RANK_PT (2ULL << 60)
#define RANK_LOST (3ULL << 60)

/* Events of one instant and @kind are ordered by their CPU, and then by @order. */
static inline u64 rank_of(u64 kind, s32 cpu, u64 order)
{
	return kind | (u64)(u16)(cpu + 1) << 44 | order;
}

/* It stands first in a block from malloc(), which whoever merges the cursor frees. */
struct cursor {
	/* Moves to the next event and sets the members below. Returns false at the end. */
	bool (*advance)(struct cursor *self);
	struct event *event;
	u64 rank;
	bool is_run; /* of perf's records */
	bool from_pt; /* so that the event's thread is still to be found */
	bool is_group_read; /* so that the event stands for a sample of each member */
};

static inline struct heap_entry cursor_place(struct cursor *cursor)
{
	return (struct heap_entry){ cursor->event->time, cursor->rank, cursor };
}

/* Moves a new cursor to its first event, and adds it to @cursors. Frees it if it has no event. */
static inline void cursors_add(heap *cursors, struct cursor *cursor)
{
	if (cursor->advance(cursor))
		heap_push(cursors, cursor_place(cursor));
	else
		free(cursor);
}

/* Moves on the cursor whose event is the earliest. */
static inline void cursors_advance(heap *cursors)
{
	struct cursor *cursor = cursors->at->item;

	if (cursor->advance(cursor)) {
		heap_replace(cursors, cursor_place(cursor));
	} else {
		heap_pop(cursors);
		free(cursor);
	}
}
