/* What printf() does, without reading a format each time: --text prints millions of lines. */
#pragma once

#include "lib/mem.h"

struct style {
	int width; /* in bytes; below 0, the padding goes after */
	bool zeros, is_signed, hex;
	bool prefixed; /* with 0x, unless it is 0 */
};

/* All keep a NUL after the text, as buffer_printf() does. */
void print_number(buffer *b, u64 value, struct style style);
void print_padded(buffer *b, const char *text, size_t len, int width);

static inline void print_text(buffer *b, const char *text)
{
	size_t len = strlen(text);

	vec_reserve(b, len + 1);
	memcpy(b->at + b->n, text, len + 1);
	b->n += len;
}

/* A text, and then a number in the style that the other arguments give. */
#define print_after(b, text, value, ...) \
	(print_text(b, text), print_number(b, value, (struct style){ __VA_ARGS__ }))
