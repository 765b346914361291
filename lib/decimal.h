/* Numbers as text, several times faster than printf. Each function returns the new end. */
#pragma once

#include "lib/base.h"

#define DECIMAL_SLACK 8 /* bytes past the end that may be overwritten */
#define E8 100000000ULL
#define ASCII_ZEROS 0x3030303030303030ULL

/* The eight digits of @value, below E8, one in each byte and the first in the lowest. */
static inline u64 eight_digits(u64 value)
{
	u64 fours = value / 10000 | value % 10000 << 32;
	u64 hundreds = fours * 10486 >> 20 & 0x0000007f0000007fULL;
	u64 twos = hundreds | (fours - hundreds * 100) << 16;
	u64 tens = twos * 103 >> 10 & 0x000f000f000f000fULL;

	return tens | (twos - tens * 10) << 8;
}

static inline char *put_eight(char *out, u64 value)
{
	u64 text = eight_digits(value) | ASCII_ZEROS;

	return mempcpy(out, &text, sizeof(text));
}

static inline char *put_up_to_eight(char *out, u64 value)
{
	u64 digits = eight_digits(value);
	unsigned zeros = __builtin_ctzll(digits | BIT(56)) / 8;
	u64 text = (digits | ASCII_ZEROS) >> zeros * 8;

	memcpy(out, &text, sizeof(text));
	return out + 8 - zeros;
}

static ALWAYS_INLINE char *put_decimal(char *out, u64 value)
{
	if (value < 10) {
		*out = (char)('0' + value);
		return out + 1;
	}
	if (value < 100) {
		u16 text = (value / 10 | value % 10 << 8) | (u16)ASCII_ZEROS;

		return mempcpy(out, &text, sizeof(text));
	}
	if (value < E8)
		return put_up_to_eight(out, value);
	if (value < E8 * E8)
		return put_eight(put_up_to_eight(out, value / E8), value % E8);
	out = put_up_to_eight(out, value / (E8 * E8));
	return put_eight(put_eight(out, value / E8 % E8), value % E8);
}
