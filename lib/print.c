#include "lib/print.h"

#include <endian.h>

#include "lib/decimal.h"

#define LONGEST 24 /* a sign or a prefix, and 20 digits */
#define STRIDE 32 /* fill() writes so many bytes at a time, and may go that far past its end */

static char *fill(char *out, char with, s64 count)
{
	for (s64 done = 0; done < count; done += STRIDE)
		memset(out + done, with, STRIDE);
	return out + MAX(count, 0);
}

static void finish(buffer *b, char *end)
{
	*end = '\0';
	b->n = (u8 *)end - b->at;
}

void print_padded(buffer *b, const char *text, size_t len, int width)
{
	vec_reserve(b, len + abs(width) + STRIDE);

	char *out = fill((char *)b->at + b->n, ' ', width - (s64)len);

	finish(b, fill(len ? mempcpy(out, text, len) : out, ' ', -width - (s64)len));
}

static int decimal_digits(u64 value)
{
	char text[LONGEST + DECIMAL_SLACK];

	return (int)(put_decimal(text, value) - text);
}

/* Writes all 16 digits at once, since the end of a loop over fewer would be mispredicted. */
static char *put_hex(char *out, u64 value, int digits)
{
	value <<= 64 - 4 * digits;
	for (int half = 0; half < 2; half++) {
		u64 x = (u32)(value >> (half ? 0 : 32));

		x = (x | x << 16) & 0x0000ffff0000ffff;
		x = (x | x << 8) & 0x00ff00ff00ff00ff;
		x = (x | x << 4) & 15 * EACH_BYTE;

		u64 letters = (x + 6 * EACH_BYTE) >> 4 & EACH_BYTE;

		x = htobe64(x + '0' * EACH_BYTE + letters * ('a' - '0' - 10));
		memcpy(out + half * sizeof(x), &x, sizeof(x));
	}
	return out + digits;
}

void print_number(buffer *b, u64 value, struct style style)
{
	bool negative = style.is_signed && (s64)value < 0, prefixed = style.prefixed && value;
	u64 size = negative ? -value : value;
	int digits = 0; /* of a decimal number, they matter only for padding */

	if (style.hex)
		digits = (67 - __builtin_clzll(size | 1)) / 4;
	else if (style.width)
		digits = decimal_digits(size);

	int spare = abs(style.width) - digits - negative - 2 * prefixed;

	vec_reserve(b, (size_t)abs(style.width) + LONGEST + DECIMAL_SLACK + STRIDE);

	char *out = fill((char *)b->at + b->n, ' ', style.width > 0 && !style.zeros ? spare : 0);

	if (negative)
		*out++ = '-';
	out = prefixed ? mempcpy(out, "0x", 2) : out;
	out = fill(out, '0', style.width > 0 && style.zeros ? spare : 0);
	if (!style.hex)
		out = put_decimal(out, size);
	else
		out = put_hex(out, size, digits);
	finish(b, fill(out, ' ', style.width < 0 ? spare : 0));
}
