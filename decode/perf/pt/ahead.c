#include "decode/perf/pt/ahead.h"

/* An input's traces share these budgets, within the bounds for each trace. */
#define EVENTS_BUDGET 32768
#define EVENTS_LEAST 64
#define EVENTS_MOST 4096
#define BYTES_BUDGET (8 * MIB)
#define BYTES_LEAST (16 * KIB)

static void make_batch(struct pool_job *job)
{
	struct ahead *a = container_of(job, struct ahead, job);
	const struct pt_stream *stream = &a->decoder.stream;
	struct pt_stream from = *stream;
	const struct pt_event *event = NULL;
	size_t count = 0, bytes = 0;

	while (count < a->most_events && (event = pt_decoder_next(&a->decoder))) {
		prefetch_to_write((const char *)&a->making.events[count] + BATCH_AHEAD);
		a->making.events[count++] = *event;
		for (; unlikely(from.span != stream->span); from.at = (++from.span)->data)
			bytes += from.span->data + from.span->size - from.at;
		if (bytes + (stream->at - from.at) >= a->most_bytes)
			break;
	}
	a->making = (struct batch){ a->making.events, count, *stream, !event };
}

struct ahead *ahead_new(const struct aux *aux, const struct queue *queue)
{
	struct ahead *a = xcalloc_apart(1, sizeof(*a));

	a->job.run = make_batch;
	a->most_events = MIN(MAX(EVENTS_BUDGET / aux->queues.n, EVENTS_LEAST), EVENTS_MOST);
	a->most_bytes = MAX(BYTES_BUDGET / aux->queues.n, BYTES_LEAST);
	a->making.events = xcalloc(a->most_events, sizeof(struct pt_event));
	a->reading.events = xcalloc(a->most_events, sizeof(struct pt_event));
	a->noted_span = queue->spans.at;
	a->noted = queue->spans.at->data;
	pt_decoder_init(&a->decoder, &aux->config, queue->spans.at, queue->spans.n);
	pool_submit(&a->job);
	return a;
}

void ahead_free(struct ahead *a)
{
	if (!a)
		return;
	pool_await(&a->job);
	free(a->making.events);
	free(a->reading.events);
	free(a);
}

static void note_upto(struct ahead *a, struct source *source, const u8 *end)
{
	mapping_consumed(a->noted_span->owner, a->noted, end - a->noted);
	source->done += end - a->noted;
	a->noted = end;
}

bool ahead_refill(struct ahead *a, struct source *source)
{
	struct batch read = a->reading;

	if (read.is_last)
		return false;
	pool_await(&a->job);
	a->reading = a->making;
	a->making = read;
	a->next = 0;
	if (!a->reading.is_last)
		pool_submit(&a->job);
	while (a->noted_span < a->reading.end.span) {
		note_upto(a, source, a->noted_span->data + a->noted_span->size);
		a->noted = (++a->noted_span)->data;
	}
	note_upto(a, source, a->reading.end.at);
	return a->reading.count;
}
