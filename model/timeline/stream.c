#include "model/timeline/stream.h"

#include "lib/context.h"

/*
 * The ring is small enough to stay in the cache. With many rows it grows, or most states would
 * outlast it.
 */
#define RING_MIN (16ULL * BATCH)
#define RING_MAX (256ULL * BATCH)
#define RECORDS_PER_ROW 16
#define IN_FLIGHT (8ULL * BATCH)
/*
 * Either end of the ring may lose its CPU to a decoder for a few milliseconds, and the other end
 * then needs this much to go on with. The window does not grow with it, since that decides which
 * records are padded.
 */
#define RING_THREADED (64ULL * BATCH)

static void feed_outputs(struct stream *s, u64 from, u64 to)
{
	for (u64 at = from, count; at < to; at += count) {
		count = MIN(BATCH - at % BATCH, to - at);
		vec_each(each, &s->outputs) {
			struct output *out = *each;

			if (!s->failed && !at && out->begin)
				s->failed = out->begin(out, s->own_origin);
			if (!s->failed)
				s->failed = out->write(out, &s->ring[at & s->mask], count, at + 1);
		}
	}
}

static void consume(void *arg)
{
	struct stream *s = arg;

	pthread_mutex_lock(&s->lock);
	while (s->consumed < s->handed || !s->closing) {
		u64 from = s->consumed, to = MIN(s->handed, from + BATCH);

		if (from == to) {
			pthread_cond_wait(&s->changed, &s->lock);
			continue;
		}
		pthread_mutex_unlock(&s->lock);
		feed_outputs(s, from, to);
		pthread_mutex_lock(&s->lock);
		s->consumed = to;
		pthread_cond_signal(&s->changed);
	}
	pthread_mutex_unlock(&s->lock);
}

void stream_open(struct stream *s, size_t rows, bool threaded)
{
	u64 size = RING_MIN;

	while (size < RING_MAX && size < rows * RECORDS_PER_ROW)
		size *= 2;
	s->window = size - IN_FLIGHT;
	if (threaded)
		size = MAX(size, RING_THREADED);
	s->ring = xrealloc(NULL, size, sizeof(*s->ring));
	s->mask = size - 1;
	pthread_mutex_init(&s->lock, NULL);
	pthread_cond_init(&s->changed, NULL);
	s->threaded = threaded && context_start_thread(&s->thread, consume, s) == 0;
}

/* Returns once the ring has room for another batch. */
static void hand_over(struct stream *s, u64 upto, bool closing)
{
	if (!s->threaded) {
		feed_outputs(s, s->handed, upto);
		s->handed = upto;
		return;
	}
	pthread_mutex_lock(&s->lock);
	s->handed = upto;
	s->closing = closing;
	/* Waking the outputs' thread is costly, so that waits for a few batches. */
	if (closing || s->handed - s->consumed >= IN_FLIGHT / 2)
		pthread_cond_signal(&s->changed);
	while (!closing && s->written + BATCH - s->consumed > s->mask + 1)
		pthread_cond_wait(&s->changed, &s->lock);
	pthread_mutex_unlock(&s->lock);
}

void stream_batch_full(struct stream *s)
{
	if (s->written > s->handed + s->window)
		hand_over(s, s->written - s->window, false);
}

void stream_suspend(struct stream *s)
{
	hand_over(s, s->written, false);
	free(s->ring);
	s->ring = NULL;
}

void stream_resume(struct stream *s)
{
	s->ring = xrealloc(NULL, s->mask + 1, sizeof(*s->ring));
}

int stream_close(struct stream *s)
{
	if (s->ring) {
		hand_over(s, s->written, true);
		if (s->threaded)
			pthread_join(s->thread, NULL);
		pthread_cond_destroy(&s->changed);
		pthread_mutex_destroy(&s->lock);
	}
	free(s->ring);
	s->ring = NULL;
	vec_free(&s->outputs);
	return s->failed ? -1 : 0;
}
