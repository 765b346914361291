/* A count, a total and a maximum that are exact, and quantiles within 0.4%, in little memory. */
#pragma once

#include "lib/map.h"

struct sketch {
	u64 count, total, least, most;
	struct map buckets;
};

void sketch_add(struct sketch *s, u64 value);
void sketch_merge(struct sketch *into, const struct sketch *from);

/* The least value that @percent of all are at or below. 0 if there are none. */
u64 sketch_quantile(const struct sketch *s, unsigned percent);

static inline void sketch_free(struct sketch *s)
{
	map_free(&s->buckets);
}
