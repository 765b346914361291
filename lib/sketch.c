#include "lib/sketch.h"

#define KEPT_BITS 8

static unsigned dropped_bits(u64 value)
{
	return value >> KEPT_BITS ? 64 - KEPT_BITS - __builtin_clzll(value) : 0;
}

static void add_to_bucket(struct sketch *s, u64 value)
{
	map_add(&s->buckets, value >> dropped_bits(value) << dropped_bits(value), 1);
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
	if (unlikely(s->count == 1))
		add_to_bucket(s, s->total);
	if (likely(s->count))
		add_to_bucket(s, value);
	widen(s, 1, value, value, value);
}

void sketch_merge(struct sketch *into, const struct sketch *from)
{
	if (from->count == 1)
		sketch_add(into, from->total);
	if (from->count <= 1)
		return;
	if (into->count == 1)
		add_to_bucket(into, into->total);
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

struct sketch *sketches_at(struct sketches *sketches, u64 key)
{
	struct keyed_sketch *entry = map_ptr(&sketches->by_key, key);

	if (unlikely(!entry)) {
		entry = NEW(struct keyed_sketch);
		entry->key = key;
		map_put_ptr(&sketches->by_key, key, entry);
		vec_push(&sketches->all, entry);
	}
	return &entry->sketch;
}

static int by_sketch_key(const void *a, const void *b)
{
	return COMPARE((*(struct keyed_sketch *const *)a)->key,
		       (*(struct keyed_sketch *const *)b)->key);
}

void sketches_sort(struct sketches *sketches)
{
	vec_sort(&sketches->all, by_sketch_key);
}

void sketches_free(struct sketches *sketches)
{
	vec_each(entry, &sketches->all)
		sketch_free(&(*entry)->sketch);
	map_free_all(&sketches->by_key);
	vec_free(&sketches->all);
}
