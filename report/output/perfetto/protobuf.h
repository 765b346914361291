/* Fields of Protocol Buffers, appended to a buffer. */
#pragma once

#include "lib/escape.h"
#include "lib/varint.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_LENGTH = 2,
};

static inline void proto_key(buffer *out, u32 field, enum wire_type type)
{
	buffer_add_varint(out, field << 3 | type);
}

/* A negative number is given as its 64 bits. */
static inline void proto_number(buffer *out, u32 field, u64 number)
{
	proto_key(out, field, WIRE_VARINT);
	buffer_add_varint(out, number);
}

static inline void proto_fixed(buffer *out, u32 field, u64 bits)
{
	proto_key(out, field, WIRE_FIXED64);
	buffer_add(out, &bits, sizeof(bits));
}

static inline void proto_double(buffer *out, u32 field, double number)
{
	u64 bits;

	memcpy(&bits, &number, sizeof(bits));
	proto_fixed(out, field, bits);
}

/* Begins a field that has a length, such as a message. Returns what proto_end() takes. */
static inline size_t proto_begin(buffer *out, u32 field)
{
	proto_key(out, field, WIRE_LENGTH);
	vec_push(out, 0);
	return out->n;
}

/* One byte was left for the length, which is enough for nearly all. */
static inline void proto_end(buffer *out, size_t start)
{
	size_t size = out->n - start;
	u8 length[VARINT_SIZE];
	size_t more = put_varint(length, size) - length - 1;

	if (unlikely(more)) {
		vec_reserve(out, more);
		memmove(out->at + start + more, out->at + start, size);
		out->n += more;
	}
	memcpy(out->at + start - 1, length, more + 1);
}

static inline void proto_bytes(buffer *out, u32 field, const buffer *bytes)
{
	proto_key(out, field, WIRE_LENGTH);
	buffer_add_varint(out, bytes->n);
	buffer_add(out, bytes->at, bytes->n);
}

/* A name from a trace, as one line of valid UTF-8. */
static inline void proto_name(buffer *out, u32 field, const char *name)
{
	size_t start = proto_begin(out, field);

	buffer_add_name(out, name);
	proto_end(out, start);
}
