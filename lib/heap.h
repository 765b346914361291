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
	return a.time != b.time ? a.time < b.time : a.rank < b.rank;
}

static inline void heap_push(heap *h, struct heap_entry entry)
{
	size_t i = h->n;

	vec_push(h, entry);
	for (; i && heap_before(entry, h->at[(i - 1) / 2]); i = (i - 1) / 2)
		h->at[i] = h->at[(i - 1) / 2];
	h->at[i] = entry;
}

/* Puts @entry in place of the first one. */
static inline void heap_replace(heap *h, struct heap_entry entry)
{
	size_t i = 0;

	for (size_t child; (child = 2 * i + 1) < h->n; i = child) {
		child += child + 1 < h->n && heap_before(h->at[child + 1], h->at[child]);
		if (!heap_before(h->at[child], entry))
			break;
		h->at[i] = h->at[child];
	}
	h->at[i] = entry;
}

static inline void heap_pop(heap *h)
{
	if (--h->n)
		heap_replace(h, h->at[h->n]);
}
