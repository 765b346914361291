/*
 * Reads what the compressed records of one file hold. One zstd stream runs through them all, so it
 * can only be read from its start. A spare thread keeps a little ahead of the reader.
 */
#pragma once

#include "lib/mapping.h"

/* Real recordings shrink 5 to 50 times, and some hundred times when they hold empty stacks. */
#define EXPANSION_LIMIT 2000

enum stream_edge {
	STREAM_START = 1,
	STREAM_END
};

/* Why a stream has ended early. */
struct unpack_faults {
	u64 unread; /* the size of the first compressed record that is damaged, and of all later */
	enum stream_edge lacks; /* or 0 */
	bool past_limit; /* it expands more than EXPANSION_LIMIT times */
};

/* @records lie in @mapping. Those that are not compressed are skipped. */
struct unpacker *unpacker_new(struct mapping *mapping, struct bytes records);
/* Returns the faults that it has met. */
struct unpack_faults unpacker_free(struct unpacker *u);

/* Copies the next bytes, or skips them if @to is NULL. Returns less than @size only at the end. */
size_t unpacker_read(struct unpacker *u, u8 *to, size_t size);
/* How many bytes of the records, as they are in the file, have been read. */
u64 unpacker_progress(const struct unpacker *u);
