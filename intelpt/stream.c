#include "intelpt/stream.h"

static void enter(struct pt_stream *s, const struct pt_span *span)
{
	s->span = span;
	s->at = span->data;
	s->end = span->data + span->size;
}

void stream_init(struct pt_stream *s, const struct pt_span *spans, size_t count)
{
	*s = (struct pt_stream){ .last = spans + count - 1 };
	enter(s, spans);
}

/* Consumes up to @size bytes, across spans, and copies them if there is a @copy. */
static size_t consume(struct pt_stream *s, u8 *copy, size_t size)
{
	for (size_t done = 0;; enter(s, s->span + 1)) {
		size_t n = MIN(size - done, (size_t)(s->end - s->at));

		if (copy)
			memcpy(copy + done, s->at, n);
		s->at += n;
		done += n;
		if (done == size || s->span == s->last || s->span->gap_after)
			return done;
	}
}

static size_t peek(struct pt_stream s, u8 *copy, size_t size)
{
	return consume(&s, copy, size);
}

struct packet stream_next_near_end(struct pt_stream *s)
{
	u8 window[PACKET_MAX] = { 0 };
	size_t left = peek(*s, window, sizeof(window));
	struct packet packet = packet_parse(window, s->item_size);

	/* A full buffer stops anywhere, so a packet cut short is no fault. */
	if (packet.size > left)
		packet.kind = PACKET_NONE;
	consume(s, NULL, packet.kind == PACKET_BAD ? 1 : packet.size);
	return packet;
}

bool stream_find_psb(struct pt_stream *s)
{
	u8 window[PACKET_MAX + 2];

	s->item_size = 0;
	for (;;) {
		size_t left = s->end - s->at;

		if (left >= PACKET_MAX)
			s->at = memmem(s->at, left, PSB_BYTES, PACKET_MAX)
					?: s->end - PACKET_MAX + 1;

		size_t seen = peek(*s, window, sizeof(window));

		if (seen < PACKET_MAX) {
			consume(s, NULL, seen);
			return false;
		}
		/*
		 * The packet before may end in PSB's two bytes, so the PSB is the last 16 bytes of
		 * such a run.
		 */
		if (memcmp(window, PSB_BYTES, PACKET_MAX) == 0 &&
		    (seen < sizeof(window) || memcmp(window + 2, PSB_BYTES, PACKET_MAX) != 0))
			return true;
		consume(s, NULL, 1);
	}
}

bool stream_cross_gap(struct pt_stream *s)
{
	if (s->span == s->last)
		return false;
	enter(s, s->span + 1);
	return true;
}
