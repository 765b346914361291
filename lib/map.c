#include "lib/map.h"

#include "lib/mem.h"

#define FIRST_SLOTS 8UL

static void grow(struct map *m)
{
	struct map old = *m;
	size_t slots = old.slots ? (old.mask + 1) * 2 : FIRST_SLOTS;

	m->slots = xcalloc(slots, sizeof(*m->slots));
	m->mask = slots - 1;
	m->shift = __builtin_clzll(m->mask);
	for (size_t i = 0; old.slots && i <= old.mask; i++)
		if (old.slots[i].value)
			*map_probe(m, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void map_put(struct map *m, u64 key, u64 value)
{
	if (!m->slots || m->n * 2 > m->mask)
		grow(m);

	struct map_slot *s = map_probe(m, key);

	m->n += !s->value;
	s->key = key;
	s->value = value;
}

void map_remove(struct map *m, u64 key)
{
	if (!map_get(m, key))
		return;

	size_t hole = map_probe(m, key) - m->slots;

	/* Pull back every entry whose search would otherwise stop at the hole. */
	for (size_t i = (hole + 1) & m->mask; m->slots[i].value; i = (i + 1) & m->mask) {
		if (((i - map_home(m, m->slots[i].key)) & m->mask) >= ((i - hole) & m->mask)) {
			m->slots[hole] = m->slots[i];
			hole = i;
		}
	}
	m->slots[hole].value = 0;
	m->n--;
}

void map_add_all(struct map *into, const struct map *from)
{
	map_each(s, from)
		map_add(into, s->key, s->value);
}

/* A small table is kept for the next use, but a large one would make every use slow. */
void map_clear(struct map *m)
{
	if (m->mask >= 4 * FIRST_SLOTS)
		map_free(m);
	else if (m->n)
		memset(m->slots, 0, (m->mask + 1) * sizeof(*m->slots));
	m->n = 0;
}

void map_free(struct map *m)
{
	free(m->slots);
	*m = (struct map){ 0 };
}

void map_free_all(struct map *m)
{
	map_each(s, m)
		free(s->ptr);
	map_free(m);
}
