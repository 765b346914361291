#include "lib/wire.h"

#include "lib/intern.h"
#include "lib/varint.h"

u64 carry_number(struct wire *w, u64 number)
{
	if (wire_reads(w))
		return take_varint(&w->in);
	buffer_add_varint(w->out, number);
	return number;
}

/* The reader's text lies in the wire. */
static const char *carry_text(struct wire *w, const char *text)
{
	bool is_there = carry_number(w, !!text);

	if (wire_reads(w))
		return is_there ? take_string(&w->in) : NULL;
	if (text)
		buffer_add(w->out, text, strlen(text) + 1);
	return text;
}

void carry_name(struct wire *w, const char **name)
{
	const char *text = carry_text(w, *name);

	if (wire_reads(w))
		*name = text ? intern(text) : NULL;
}

void carry_strings(struct wire *w, strings *list)
{
	for (size_t i = 0, n = carry_number(w, list->n); i < n; i++)
		if (wire_reads(w))
			strings_add(list, "%s", carry_text(w, NULL));
		else
			carry_text(w, list->at[i]);
}

static void carry_slots(struct wire *w, struct map *map,
			void (*carry_word)(struct wire *w, u64 *word))
{
	size_t count = carry_number(w, map->n);

	if (!wire_reads(w)) {
		map_each(slot, map) {
			carry_word(w, &slot->key);
			carry_word(w, &slot->value);
		}
		return;
	}
	for (struct map_slot slot = { 0 }; count--; map_put(map, slot.key, slot.value)) {
		carry_word(w, &slot.key);
		carry_word(w, &slot.value);
	}
}

static void carry_plain_word(struct wire *w, u64 *word)
{
	carry(w, *word);
}

static void carry_named_word(struct wire *w, u64 *word)
{
	const char *name = (struct map_slot){ .value = *word }.ptr;

	carry_name(w, &name);
	if (wire_reads(w))
		*word = (uintptr_t)name;
}

void carry_map(struct wire *w, struct map *map)
{
	carry_slots(w, map, carry_plain_word);
}

void carry_name_map(struct wire *w, struct map *map)
{
	carry_slots(w, map, carry_named_word);
}

void *carry_room(struct wire *w, void *at, size_t *n, size_t *room, size_t size)
{
	size_t length = carry_number(w, *n);

	if (!wire_reads(w))
		return at;
	free(at);
	*n = *room = length;
	return length ? xcalloc(length, size) : NULL;
}
