/* Names from a trace: stored once, so that equal names are equal pointers, and shown safely. */
#pragma once

#include "lib/mem.h"

#define NAME_LIMIT 4096 /* bytes; a longer name is cut */
#define ESCAPE_GROWTH 4

/* The one copy of the text at @s, which ends at a NUL or after @max bytes. */
const char *name_from(const void *s, size_t max);
const char *name_format(const char *format, ...) PRINTF(1, 2);
u64 hash_bytes(const u8 *s, size_t len);

/* Forgets every name. */
void names_free(void);

static inline const char *name_of(const char *s)
{
	return name_from(s, NAME_LIMIT);
}

/*
 * Copies @len bytes as one line of valid UTF-8: control characters and stray bytes become \n, \t
 * or \xNN. @out has room for ESCAPE_GROWTH times as many. Returns the end of the copy.
 */
char *escape(char *out, const char *s, size_t len);
/* Appends a name in that form. */
void buffer_add_name(buffer *b, const char *name);

/* Appends a word as it is typed to a shell. */
void buffer_add_quoted(buffer *b, const char *word);
/* The same for a path, which then cannot pass for an option. */
const char *name_quoted(const char *path);
