/*
 * How the graph lies in its log. An entry is a list of varints, which begins with its kind and its
 * strand. A link to another entry is that entry's distance back, or 0 for none. The entry that a
 * link leads to always ends at the moment at which the link is taken.
 */
#pragma once

#include "lib/varint.h"
#include "report/analysis/graph/graph.h"

enum entry_kind {
	/*
	 * The previous entry, ns, and the cause's who and region. With ENTRY_FLAG its call, stack
	 * and CPU follow, and a detour.
	 */
	ENTRY_SPAN = 1,
	/* The other strand's entry, ns, and the other's id. With ENTRY_FLAG, the strand's own past
	 * is void. */
	ENTRY_JUMP,
	/* A slot, which gets the strand's time. With ENTRY_FLAG it keeps its own, if that is later.
	 */
	ENTRY_POINT,
	/* A slot or 0, which the next ENTRY_GO_ON needs. With ENTRY_FLAG, it needs it loosely. */
	ENTRY_NEED,
	/* The previous entry, the length and the source of its tail, and the same of a detour. */
	ENTRY_GO_ON,
	ENTRY_SHORT_SPAN, /* a struct short_span */
	/* The previous entry, ns, the place of its last turn in preemptors.h, the region and the
	 * CPU. */
	ENTRY_PREEMPTED,
};

/* Most spans are short, and have no cause but a part and a small who. They take no varints. */
struct __attribute__((packed, may_alias)) short_span {
	u8 head, strand, distance, who; /* the head has the part right after the kind */
	u16 ns;
};

/* The first number of an entry has its kind, this flag, and from ENTRY_SHIFT on a part. */
enum {
	ENTRY_KIND_MASK = 7,
	ENTRY_FLAG = 8,
	ENTRY_SHIFT = 4,
	SHORT_SPAN_SHIFT = 3,
};

/* The log is the graph's own, so its numbers need no check. */
static inline u64 entry_number(const u8 **at)
{
	u64 number = *(*at)++;

	if (likely(number < 0x80))
		return number;
	number &= 0x7f;
	for (unsigned shift = 7;; shift += 7) {
		u64 byte = *(*at)++;

		number |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
}

static inline u64 entry_distance(u64 from, u64 to)
{
	return to ? from - to : 0;
}

static inline u64 entry_link(const u8 **at, u64 place)
{
	u64 distance = entry_number(at);

	return distance ? place - distance : 0;
}

static inline void entry_cause(const u8 **at, u64 head, struct span_cause *cause)
{
	cause->part = head >> ENTRY_SHIFT;
	cause->call = cause->stack = cause->cpu = 0;
	cause->who = entry_number(at);
	cause->region = entry_number(at);
	if (head & ENTRY_FLAG) {
		cause->call = entry_number(at);
		cause->stack = entry_number(at);
		cause->cpu = entry_number(at);
	}
}

/* NULL if the entry is of another kind. */
static inline const struct short_span *entry_short_span(const u8 *at)
{
	return (*at & ENTRY_KIND_MASK) == ENTRY_SHORT_SPAN ? (const void *)at : NULL;
}

static inline void short_span_cause(const struct short_span *span, struct span_cause *cause)
{
	cause->part = span->head >> SHORT_SPAN_SHIFT;
	cause->who = span->who;
	cause->region = cause->call = cause->stack = cause->cpu = 0;
}

#define ENTRY_NUMBERS 10 /* at most */

/* Reads the numbers of an entry, at least up to its length, and returns its end. */
static inline u64 entry_read(struct graph *g, u64 place, u64 numbers[ENTRY_NUMBERS])
{
	static const u8 counts[ENTRY_KIND_MASK + 1] = {
		[ENTRY_SPAN] = 6, [ENTRY_JUMP] = 5,  [ENTRY_POINT] = 3,
		[ENTRY_NEED] = 3, [ENTRY_GO_ON] = 7, [ENTRY_PREEMPTED] = 7,
	};
	const u8 *start = scratch_at(&g->log, place, false), *at = start;
	const struct short_span *span = entry_short_span(start);

	if (span) {
		memcpy(numbers, (u64[]){ ENTRY_SPAN, span->strand, span->distance, span->ns },
		       4 * sizeof(u64));
		return place + sizeof(*span);
	}

	u64 head = numbers[0] = entry_number(&at), kind = head & ENTRY_KIND_MASK;

	for (int i = 1; i < counts[kind] + (kind == ENTRY_SPAN && (head & ENTRY_FLAG) ? 4 : 0); i++)
		numbers[i] = entry_number(&at);
	return place + (at - start);
}
