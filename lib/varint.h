/* Numbers in as few bytes as they need: seven bits to a byte, the lowest first. */
#pragma once

#include "lib/bytes.h"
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

static inline u64 take_varint(struct bytes *b)
{
	u64 number = 0;

	for (unsigned shift = 0; b->size && shift < 64; shift += 7) {
		u8 byte = *take(b, 1).at;

		number |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}

static inline void buffer_add_varint(buffer *out, u64 number)
{
	vec_reserve(out, VARINT_SIZE);
	out->n = put_varint(out->at + out->n, number) - out->at;
}
