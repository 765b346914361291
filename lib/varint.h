/* Numbers in as few bytes as they need: seven bits to a byte, the lowest first. */
#pragma once

#include "lib/mem.h"

#define VARINT_SIZE 10 /* at most */

/* Returns the new end. */
static inline u8 *put_varint(u8 *out, u64 number)
{
	for (; number >= 0x80; number >>= 7)
		*out++ = number | 0x80;
	*out = number;
	return out + 1;
}

static inline void buffer_add_varint(buffer *out, u64 number)
{
	vec_reserve(out, VARINT_SIZE);
	out->n = put_varint(out->at + out->n, number) - out->at;
}
