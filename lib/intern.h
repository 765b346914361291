/*
 * Interned strings. Each text is stored once, so equal strings are equal pointers. They belong to
 * the current context, and last as long as it does.
 */
#pragma once

#include "lib/mem.h"

#define NAME_LIMIT 4096 /* bytes; a longer string is cut */

/* The one copy of the text at @s, which ends at a NUL or after @max bytes. */
const char *intern_n(const void *s, size_t max);
const char *intern_format(const char *format, ...) PRINTF(1, 2);
u64 hash_bytes(const u8 *s, size_t len);

static inline const char *intern(const char *s)
{
	return intern_n(s, NAME_LIMIT);
}
