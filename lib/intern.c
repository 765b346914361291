#include "lib/intern.h"

#include <stdarg.h>
#include <stdio.h>

#include "lib/bytes.h"
#include "lib/context.h"

u64 hash_bytes(const u8 *s, size_t len)
{
	u64 h = len;

	for (; len >= 8; s += 8, len -= 8) {
		h = (h ^ load64(s)) * 0xff51afd7ed558ccdULL;
		h ^= h >> 29;
	}
	while (len--)
		h = (h ^ *s++) * 0x100000001b3ULL;
	return h;
}

const char *intern_n(const void *s, size_t max)
{
	struct map *interned = &context_current()->strings;
	size_t len = strnlen(s, MIN(max, NAME_LIMIT));

	for (u64 key = hash_bytes(s, len);; key++) {
		const char *name = map_ptr(interned, key);

		if (!name)
			map_put_ptr(interned, key, name = xstrndup(s, len));
		if (strncmp(name, s, len) == 0 && !name[len])
			return name;
	}
}

const char *intern_format(const char *format, ...)
{
	char text[NAME_LIMIT + 1];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return intern(text);
}
