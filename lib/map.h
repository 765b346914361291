/* A hash table from a 64-bit key to a word that is never 0. All zeros is an empty one. */
#pragma once

#include "lib/base.h"

#define MAP_GOLDEN 0x9e3779b97f4a7c15ULL /* 2 to the 64th, over the golden ratio */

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
	return ((key >> 2 ^ key >> 31) * MAP_GOLDEN >> m->shift) ^ (key & 3);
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

/* In slots. */
#define MAP_BLOCK 256
#define MAP_LARGE 4096

/*
 * The slot to visit after @slot, or NULL. A large table's blocks come in a scattered order. Keys
 * that came in the order of their hashes would pile up in a smaller table, and take quadratic time
 * to put there.
 */
static inline struct map_slot *map_next(const struct map *m, struct map_slot *slot)
{
	size_t next = slot - m->slots + 1;

	if (likely(next & m->mask & (MAP_BLOCK - 1)))
		return slot + 1;

	size_t odd_blocks = m->mask < MAP_LARGE ? 1 : (MAP_GOLDEN >> m->shift) / MAP_BLOCK | 1;

	next = (next + (odd_blocks - 1) * MAP_BLOCK) & m->mask;
	return next ? &m->slots[next] : NULL;
}

#define map_each(s, m)                                               \
	for (struct map_slot *s = (m)->slots; s; s = map_next(m, s)) \
		if (s->value)
