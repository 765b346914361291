/* The packets of one trace, whose bytes lie scattered in spans. */
#pragma once

#include "intelpt/packet.h"

enum pt_gap {
	PT_GAP_NONE,
	PT_GAP_OVERFLOW, /* the CPU dropped packets */
	PT_GAP_TRUNCATED, /* the buffer was full */
	PT_GAP_UNSAMPLED, /* between two snapshots */
	PT_GAP_BAD_DATA,
};

struct pt_span {
	const u8 *data;
	size_t size;
	u64 reference; /* a TSC value from near its end, or 0 */
	enum pt_gap
		gap_after; /* without a gap, the next span continues this, even within a packet */
	void *owner; /* the caller's */
};

/* A position. A copy of it can read ahead. */
struct pt_stream {
	const struct pt_span *span, *last;
	const u8 *at, *end;
	u8 item_size;
};

/* @count is at least 1. */
void stream_init(struct pt_stream *s, const struct pt_span *spans, size_t count);
/* Moves to the next PSB. Returns false if a gap or the end comes first. */
bool stream_find_psb(struct pt_stream *s);
/* Moves past the gap at which the stream stands. Returns false at the end. */
bool stream_cross_gap(struct pt_stream *s);

/* stream_next() where a packet may reach past the end of the span. */
struct packet stream_next_near_end(struct pt_stream *s);

/* The next packet, or PACKET_NONE at a gap or the end. A bad packet consumes one byte. */
static ALWAYS_INLINE struct packet stream_next(struct pt_stream *s)
{
	struct packet packet;

	if (likely(s->end - s->at >= PACKET_MAX)) {
		packet = packet_parse(s->at, s->item_size);
		s->at += likely(packet.kind != PACKET_BAD) ? packet.size : 1;
	} else {
		packet = stream_next_near_end(s);
	}
	if (unlikely(s->item_size || packet.kind == PACKET_BBP))
		s->item_size = packet_item_size(packet, s->item_size);
	return packet;
}
