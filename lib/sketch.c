#include "lib/sketch.h"

#include "lib/mem.h"

#define KEPT_BITS 8

static unsigned dropped_bits(u64 value)
{
	return value >> KEPT_BITS ? 64 - KEPT_BITS - __builtin_clzll(value) : 0;
}

static void widen(struct sketch *s, u64 count, u64 total, u64 least, u64 most)
{
	s->least = s->count ? MIN(s->least, least) : least;
	s->most = MAX(s->most, most);
	s->count += count;
	s->total += total;
}

void sketch_add(struct sketch *s, u64 value)
{
	widen(s, 1, value, value, value);
	map_add(&s->buckets, value >> dropped_bits(value) << dropped_bits(value), 1);
}

void sketch_merge(struct sketch *into, const struct sketch *from)
{
	if (from->count)
		widen(into, from->count, from->total, from->least, from->most);
	map_add_all(&into->buckets, &from->buckets);
}

static int by_key(const void *a, const void *b)
{
	return COMPARE(((const struct map_slot *)a)->key, ((const struct map_slot *)b)->key);
}

u64 sketch_quantile(const struct sketch *s, unsigned percent)
{
	u64 rank = (s->count * percent + 99) / 100, seen = 0, found = 0;
	VEC(struct map_slot) buckets = { 0 };

	if (rank == s->count)
		return s->most;
	map_each(slot, &s->buckets)
		vec_push(&buckets, *slot);
	vec_sort(&buckets, by_key);
	for (size_t i = 0; i < buckets.n && seen < rank; i++) {
		seen += buckets.at[i].value;
		found = buckets.at[i].key + BIT(dropped_bits(buckets.at[i].key)) / 2;
	}
	vec_free(&buckets);
	return MAX(s->least, MIN(found, s->most));
}
