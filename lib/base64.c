#include "lib/base64.h"

void buffer_add_base64(buffer *out, const void *data, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const u8 *bytes = data;
	u32 bits = 0, count = 0;

	for (size_t i = 0; i < size; i++) {
		bits = bits << 8 | bytes[i];
		for (count += 8; count >= 6; count -= 6)
			vec_push(out, digits[bits >> (count - 6) & 63]);
	}
	if (count)
		vec_push(out, digits[bits << (6 - count) & 63]);
}
