/* A priority queue for merging streams: the earliest time first, then the lowest rank. */
#pragma once

#include "lib/mem.h"

struct heap_entry {
	u64 time, rank;
	void *item;
};

typedef VEC(struct heap_entry) heap;

static inline bool heap_before(struct heap_entry a, struct heap_entry b)
{
	/* This has no branch, since the CPU could not predict it. */
	return ((unsigned __int128)a.time << 64 | a.rank) <
	       ((unsigned __int128)b.time << 64 | b.rank);
}

static inline void heap_push(heap *h, struct heap_entry entry)
{
	size_t i = h->n;

	vec_push(h, entry);
	for (; i && heap_before(entry, h->at[(i - 1) / 2]); i = (i - 1) / 2)
		h->at[i] = h->at[(i - 1) / 2];
	h->at[i] = entry;
}

/* Copies word by word, since a wider load would stall on the stores that made the entry. */
static inline void heap_copy(struct heap_entry *to, const struct heap_entry *from)
{
	to->time = from->time;
	to->rank = from->rank;
	to->item = from->item;
}

static inline void heap_sink(heap *h, u64 time, u64 rank, void *item)
{
	struct heap_entry *at = h->at, entry = { time, rank, item };
	size_t i = 0, n = h->n;

	for (size_t child; (child = 2 * i + 1) < n; i = child) {
		child += child + 1 < n && heap_before(at[child + 1], at[child]);
		if (!heap_before(at[child], entry))
			break;
		heap_copy(&at[i], &at[child]);
	}
	heap_copy(&at[i], &entry);
}

/* Puts @entry in place of the first one. Its words go in registers, for the same reason. */
static inline void heap_replace(heap *h, struct heap_entry entry)
{
	heap_sink(h, entry.time, entry.rank, entry.item);
}

/* The earliest time but for the first entry's, or U64_MAX. */
static inline u64 heap_second_time(const heap *h)
{
	return MIN(h->n > 1 ? h->at[1].time : U64_MAX, h->n > 2 ? h->at[2].time : U64_MAX);
}

static inline void heap_pop(heap *h)
{
	if (--h->n)
		heap_replace(h, h->at[h->n]);
}
