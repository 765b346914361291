/*
 * Carries values between contexts, or between processes of one build. A function that carries a
 * structure serves both ends: the same calls write it to the wire, or fill it in from there.
 */
#pragma once

#include "lib/bytes.h"
#include "lib/map.h"
#include "lib/mem.h"

struct wire {
	buffer *out; /* NULL at the end that reads */
	struct bytes in;
};

static inline struct wire wire_to(buffer *out)
{
	return (struct wire){ out };
}

static inline struct wire wire_from(const buffer *in)
{
	return (struct wire){ .in = bytes_at(in->at, in->n) };
}

static inline bool wire_reads(const struct wire *w)
{
	return !w->out;
}

static inline void carry_bytes(struct wire *w, void *at, size_t size)
{
	if (wire_reads(w))
		bytes_copy(at, size, take(&w->in, size));
	else
		buffer_add(w->out, at, size);
}

/* For anything that holds no pointer. */
#define carry(w, variable) carry_bytes(w, &(variable), sizeof(variable))

/* Returns @number, or the one that was written in its place. */
u64 carry_number(struct wire *w, u64 number);

/* The reader gets it interned. It may be NULL. */
void carry_name(struct wire *w, const char **name);
/* The reader's list is empty before. */
void carry_strings(struct wire *w, strings *list);
/* Keys and values are numbers, or in the second function names. */
void carry_map(struct wire *w, struct map *map);
void carry_name_map(struct wire *w, struct map *map);

void *carry_room(struct wire *w, void *at, size_t *n, size_t *room, size_t size);

/* Gives the reader's array the writer's length, in zeros. The elements are yet to be carried. */
#define carry_length(w, v) ((v)->at = carry_room(w, (v)->at, &(v)->n, &(v)->room, vec_stride(v)))

/* For an array of what holds no pointer. */
#define carry_vec(w, v) \
	(carry_length(w, v), (v)->n ? carry_bytes(w, (v)->at, (v)->n * vec_stride(v)) : (void)0)
