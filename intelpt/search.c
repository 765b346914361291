#include "intelpt/search.h"

#define LOOK_BACK (16 * KIB) /* for a PSB, which as a rule comes every 4 KiB */

static bool is_before(const struct pt_stream *s, const struct pt_span *span, const u8 *at)
{
	return s->span < span || (s->span == span && s->at < at);
}

/*
 * Parses up to @at, and returns whether it met an MWAIT. Only parsing from a PSB can tell an opcode
 * from a payload.
 */
static bool parse_upto(struct pt_search *search, const struct pt_span *span, const u8 *at)
{
	struct pt_stream *s = &search->stream;
	const u8 *near = at - MIN((size_t)(at - span->data), LOOK_BACK);

	if (is_before(s, span, near) && memmem(near, at - near, PSB_BYTES, PACKET_MAX)) {
		*s = (struct pt_stream){ span, s->last, near, span->data + span->size };
		search->synced = false;
	}
	while (is_before(s, span, at)) {
		if (!search->synced && !(search->synced = stream_find_psb(s))) {
			if (!stream_cross_gap(s))
				break;
			continue;
		}

		enum packet_kind kind = stream_next(s).kind;

		if (kind == PACKET_MWAIT)
			return true;
		search->synced = kind != PACKET_BAD && kind != PACKET_NONE;
	}
	return false;
}

bool search_mwait(struct pt_search *search, const struct pt_span *span)
{
	const u8 *end = span->data + span->size;

	for (const u8 *at = span->data; at < end && (at = memchr(at, OP_MWAIT, end - at)); at++)
		if ((at == span->data || at[-1] == OP_EXTENDED) && parse_upto(search, span, at))
			return true;
	return false;
}
