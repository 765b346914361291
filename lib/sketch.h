/* A count, a total and a maximum that are exact, and quantiles within 0.4%, in little memory. */
#pragma once

#include "lib/map.h"
#include "lib/mem.h"

struct sketch {
	u64 count, total, least, most;
	struct map buckets; /* empty until there are two values */
};

void sketch_add(struct sketch *s, u64 value);
void sketch_merge(struct sketch *into, const struct sketch *from);

/* The least value that @percent of all are at or below. 0 if there are none. */
u64 sketch_quantile(const struct sketch *s, unsigned percent);

static inline void sketch_free(struct sketch *s)
{
	map_free(&s->buckets);
}

struct keyed_sketch {
	u64 key;
	struct sketch sketch;
};

/* A sketch for each key. All zeros is an empty set. */
struct sketches {
	struct map by_key;
	VEC(struct keyed_sketch *) all; /* in the order in which their keys first came */
};

/* The sketch for @key, which is new and empty the first time. */
struct sketch *sketches_at(struct sketches *sketches, u64 key);
/* Puts the list in the order of the keys. */
void sketches_sort(struct sketches *sketches);
void sketches_free(struct sketches *sketches);
