/* The events that one unresolved event has turned into, in the order in which they happened. */
#pragma once

#include "model/marks.h"
#include "model/mpi.h"

/* An event with room for its payload. */
struct queued_event {
	struct event event;
	union {
		struct mark_payload mark;
		struct mpi_step step;
		u64 words[sizeof(struct mark_payload) / sizeof(u64)];
	};
};

/* All zeros is an empty queue. */
struct event_queue {
	VEC(struct queued_event) events;
	size_t next;
};

/* Adds a copy of an event, which shares the original's payload. */
static inline struct queued_event *event_queue_copy(struct event_queue *queue,
						    const struct event *event)
{
	vec_reserve(&queue->events, 1);

	struct queued_event *added = &queue->events.at[queue->events.n++];

	added->event = *event;
	added->event.unresolved = 0;
	return added;
}

/*
 * Adds an event of @class with the time and the thread of @like. The caller fills in what the class
 * has of a payload, before the next event is added.
 */
static inline struct queued_event *
event_queue_add(struct event_queue *queue, const struct event *like, struct event_class *class)
{
	struct queued_event *added = event_queue_copy(queue, like);

	added->event.class = class;
	added->event.data = NULL;
	added->event.size = sizeof(added->mark);
	return added;
}

/* Takes the next event, or returns NULL after the last. */
static inline const struct event *event_queue_next(struct event_queue *queue)
{
	if (likely(queue->next == queue->events.n))
		return NULL;

	struct queued_event *next = &queue->events.at[queue->next++];

	/* The array may have moved since the event was added. */
	next->event.data = next->event.data ?: (const u8 *)&next->mark;
	return &next->event;
}

static inline void event_queue_free(struct event_queue *queue)
{
	vec_free(&queue->events);
}
