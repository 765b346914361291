#include "intelpt/overlap.h"

#define PADDING_MAX 7
#define TELLING_SIZE 64 /* bytes from a PSB on that are enough to recognise it */

/* Finds the first PSB at or after @from, and the TSC that goes with it, or 0. */
static const u8 *next_psb(const struct pt_span *window, const u8 *from, u64 *tsc)
{
	struct pt_stream s;

	stream_init(&s, window, 1);
	s.at = from;
	if (!stream_find_psb(&s))
		return NULL;

	const u8 *psb = s.at;
	struct packet packet = stream_next(&s);

	while (s.at - psb < TELLING_SIZE && packet.kind != PACKET_TSC && packet.kind < PACKET_BAD &&
	       packet.kind != PACKET_PSBEND)
		packet = stream_next(&s);
	*tsc = packet.kind == PACKET_TSC ? packet.payload : 0;
	return psb;
}

/*
 * Finds the last PSB that has enough bytes after it to be recognised, or else the PSB that the
 * window begins with.
 */
static const u8 *last_psb(const struct pt_span *window, u64 *tsc)
{
	const u8 *last = NULL, *end = window->data + window->size;
	u64 its_tsc;

	for (const u8 *psb = window->data; (psb = next_psb(window, psb, &its_tsc));
	     psb += PACKET_MAX) {
		if (!last || its_tsc || end - psb >= TELLING_SIZE) {
			last = psb;
			*tsc = its_tsc;
		}
	}
	return last;
}

static void start_at(struct pt_span *window, const u8 *at)
{
	window->size -= at - window->data;
	window->data = at;
}

/* If @next repeats all of @before from @tail on, makes it take over there. */
static bool join(struct pt_span *before, const u8 *tail, struct pt_span *next)
{
	size_t size = before->data + before->size - tail;

	for (int i = 0; i < PADDING_MAX && !tail[size - 1]; i++)
		size--;

	const u8 *again = memmem(next->data, next->size, tail, size);

	if (!again)
		return false;
	before->size = tail - before->data;
	before->gap_after = PT_GAP_NONE;
	start_at(next, again);
	return true;
}

/* Makes a window start at its first PSB that is later than @tsc, which has 56 bits and wraps. */
static bool start_after(struct pt_span *window, u64 tsc)
{
	u64 its_tsc;

	for (const u8 *psb = window->data; (psb = next_psb(window, psb, &its_tsc));
	     psb += PACKET_MAX) {
		if (!tsc || (its_tsc && (s64)((its_tsc - tsc) << 8) > 0)) {
			start_at(window, psb);
			return true;
		}
	}
	return false;
}

size_t overlap_remove(struct pt_span *windows, size_t count)
{
	const u8 *tail = NULL;
	size_t kept = 0;
	u64 tsc = 0;

	for (size_t i = 0; i < count; i++) {
		struct pt_span next = windows[i];

		if (!(tail && join(&windows[kept - 1], tail, &next)) && !start_after(&next, tsc))
			continue;
		next.gap_after = PT_GAP_UNSAMPLED;
		windows[kept++] = next;
		tail = last_psb(&next, &tsc);
	}
	return kept;
}
