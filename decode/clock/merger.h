/* The events of all sources, in the order of the trace's time. */
#pragma once

#include "decode/clock/align.h"
#include "lib/heap.h"

/* A source and the event that it has ready. */
struct feed {
	struct source
		*source; /* NULL once the source is done, and the event is its node's ending */
	const struct event *event;
	u64 last_time; /* of the latest event that it has had */
};

struct merger {
	struct aligner *aligner;
	struct feed *feeds;
	struct ending *endings; /* by the node's serial */
	size_t live; /* sources that have events left */
	heap order;
};

/* Call before the hooks are bound, since it adds classes. */
void merger_open(struct merger *m, struct model *model, struct aligner *aligner);
/* Takes the first event of each source. */
void merger_start(struct merger *m, const source_list *sources);
void merger_free(struct merger *m);

/* For merger_advance(): the source of the first feed has no more events. */
void merger_retire(struct merger *m);

static inline struct heap_entry merger_place(struct merger *m, struct feed *feed, u64 rank)
{
	const struct event *event = feed->event;

	feed->last_time = event->time;
	return (struct heap_entry){ align_time(m->aligner, event->class->node, event->time), rank,
				    feed };
}

/* The event that is due and its time in the trace, or NULL at the end. */
static inline const struct event *merger_peek(const struct merger *m, u64 *time)
{
	if (!m->live)
		return NULL;
	*time = m->order.at->time;
	return ((const struct feed *)m->order.at->item)->event;
}

/* Once the sources of a single node are done: the event that says so to a longer trace, or NULL. */
const struct event *merger_peek_ending(const struct merger *m, u64 *time);

/* Moves past the event that merger_peek() has given. */
static inline void merger_advance(struct merger *m)
{
	struct feed *feed = m->order.at->item;

	feed->event = likely(feed->source) ? feed->source->next(feed->source) : NULL;
	if (likely(feed->event))
		heap_replace(&m->order, merger_place(m, feed, m->order.at->rank));
	else
		merger_retire(m);
}
