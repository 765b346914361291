/* Reading little-endian input that may be unaligned, short or wrong. */
#pragma once

#include "lib/base.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(void *) == 8,
	       "ptprv runs on 64-bit little-endian hosts");

#define DEFINE_LOAD(bits)                               \
	static inline u##bits load##bits(const void *p) \
	{                                               \
		u##bits value;                          \
                                                        \
		memcpy(&value, p, sizeof(value));       \
		return value;                           \
	}

DEFINE_LOAD(16)
DEFINE_LOAD(32)
DEFINE_LOAD(64)

/* A window on some bytes. Taking more than is left yields nothing and marks it as overrun. */
struct bytes {
	const u8 *at;
	size_t size;
	bool overrun;
};

static inline struct bytes bytes_at(const void *at, size_t size)
{
	return (struct bytes){ .at = at, .size = size };
}

static inline struct bytes take(struct bytes *b, u64 size)
{
	struct bytes part = bytes_at(b->at, size);

	if (unlikely(size > b->size || b->overrun)) {
		b->size = part.size = 0;
		b->overrun = part.overrun = true;
	} else if (size) {
		b->at += size;
		b->size -= size;
	}
	return part;
}

static inline struct bytes take_array(struct bytes *b, u64 count, u64 size)
{
	u64 total;

	return take(b, __builtin_mul_overflow(count, size, &total) ? U64_MAX : total);
}

static inline u32 take32(struct bytes *b)
{
	struct bytes part = take(b, sizeof(u32));

	return part.size ? load32(part.at) : 0;
}

static inline u64 take64(struct bytes *b)
{
	struct bytes part = take(b, sizeof(u64));

	return part.size ? load64(part.at) : 0;
}

/* A NUL-terminated string, or "" after an overrun. */
static inline const char *take_string(struct bytes *b)
{
	const u8 *nul = b->size ? memchr(b->at, 0, b->size) : NULL;
	struct bytes part = take(b, nul ? (u64)(nul - b->at) + 1 : U64_MAX);

	return part.size ? (const char *)part.at : "";
}

/* Copies what there is of a structure, and zeroes the rest. */
static inline void bytes_copy(void *to, size_t size, struct bytes from)
{
	memset(to, 0, size);
	if (from.size)
		memcpy(to, from.at, MIN(size, from.size));
}

#define take_struct(to, from) bytes_copy(to, sizeof(*(to)), take(from, sizeof(*(to))))

static inline struct bytes bytes_slice(struct bytes b, u64 offset, u64 size)
{
	take(&b, offset);
	return take(&b, size);
}

static inline bool bytes_begin_with(struct bytes b, const char *prefix)
{
	return b.size >= strlen(prefix) && memcmp(b.at, prefix, strlen(prefix)) == 0;
}
