/* Decodes a PT trace in batches. While one batch is read, the next is made on another thread. */
#pragma once

#include "decode/perf/pt/aux.h"
#include "lib/pool.h"

#define BATCH_AHEAD 512 /* how many bytes ahead each thread prefetches what the other has used */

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

	u8 apart[CACHE_LINE]; /* the job's thread writes what is above, and the reader what is below
			       */
	struct batch reading;
	size_t next;
	/* Progress has been noted up to here. */
	const struct pt_span *noted_span;
	const u8 *noted;
};

/* Starts to decode a trace that has at least one span. */
struct ahead *ahead_new(const struct aux *aux, const struct queue *queue);
/* Waits for the job to end. Takes NULL too. */
void ahead_free(struct ahead *a);

/* Moves to the next batch, and notes the progress in @source. Returns false at the end. */
bool ahead_refill(struct ahead *a, struct source *source);

/* The next event, valid until the next call, or NULL at the end. */
static inline const struct pt_event *ahead_next(struct ahead *a, struct source *source)
{
	if (unlikely(a->next == a->reading.count) && !ahead_refill(a, source))
		return NULL;
	__builtin_prefetch((const char *)&a->reading.events[a->next] + BATCH_AHEAD);
	return &a->reading.events[a->next++];
}
