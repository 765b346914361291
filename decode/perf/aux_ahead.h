/* Decodes a PT trace in batches, the next of which is made on another thread while one is read. */
#pragma once

#include "decode/perf/aux.h"
#include "lib/pool.h"

#define BATCH_AHEAD 512 /* bytes: how early either thread asks for what the other one has had */

struct batch {
	struct pt_event *events;
	size_t count;
	struct pt_stream end; /* how far it read */
	bool is_last;
};

struct ahead {
	struct pool_job job;
	struct pt_decoder decoder;
	size_t most_events, most_bytes; /* in a batch */
	struct batch making;

	u8 apart[CACHE_LINE]; /* since the rest is another thread's */
	struct batch reading;
	size_t next;
	const struct pt_span *noted_span;
	const u8 *noted;
};

struct ahead *ahead_new(const struct aux *aux, const struct queue *queue);
void ahead_free(struct ahead *a);

/* Returns false at the end. */
bool ahead_refill(struct ahead *a, struct source *source);

/* The next event, valid until the next call, or NULL at the end. */
static inline const struct pt_event *ahead_next(struct ahead *a, struct source *source)
{
	if (unlikely(a->next == a->reading.count) && !ahead_refill(a, source))
		return NULL;
	__builtin_prefetch((const char *)&a->reading.events[a->next] + BATCH_AHEAD);
	return &a->reading.events[a->next++];
}
