/* A hash table from a 64-bit key to a word that is never 0. All zeros is an empty one. */
#pragma once

#include "lib/base.h"

struct map_slot {
	u64 key;
	union {
		u64 value;
		void *ptr;
	};
};

struct map {
	struct map_slot *slots;
	size_t n, mask;
	unsigned shift;
};

static inline size_t map_home(const struct map *m, u64 key)
{
	/*
	 * Ids are mostly consecutive, so four neighbours share a cache line. Other keys differ in
	 * their high bits.
	 */
	return ((key >> 2 ^ key >> 31) * 0x9e3779b97f4a7c15ULL >> m->shift) ^ (key & 3);
}

/* The slot that holds @key, or the free one where it would go. The table is not empty. */
static inline struct map_slot *map_probe(const struct map *m, u64 key)
{
	size_t i = map_home(m, key);

	while (m->slots[i].value && m->slots[i].key != key)
		i = (i + 1) & m->mask;
	return &m->slots[i];
}

/* The value of @key, or 0. */
static inline u64 map_get(const struct map *m, u64 key)
{
	return m->slots ? map_probe(m, key)->value : 0;
}

static inline void *map_ptr(const struct map *m, u64 key)
{
	return m->slots ? map_probe(m, key)->ptr : NULL;
}

void map_put(struct map *m, u64 key, u64 value);
void map_clear(struct map *m);
void map_remove(struct map *m, u64 key);
void map_free(struct map *m);
/* Passes every value to free() as well. */
void map_free_all(struct map *m);

static inline void map_put_ptr(struct map *m, u64 key, const void *ptr)
{
	map_put(m, key, (uintptr_t)ptr);
}

/* Adds @amount, which is not 0, to a key's value. */
static inline void map_add(struct map *m, u64 key, u64 amount)
{
	struct map_slot *slot = m->slots ? map_probe(m, key) : NULL;

	if (likely(slot && slot->value))
		slot->value += amount;
	else
		map_put(m, key, amount);
}

void map_add_all(struct map *into, const struct map *from);

static inline u64 key_pair(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

#define map_each(s, m)                                                               \
	for (struct map_slot *s = (m)->slots; s && s <= (m)->slots + (m)->mask; s++) \
		if (s->value)
