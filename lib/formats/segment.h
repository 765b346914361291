/*
 * The records of one file, or those that its compressed records hold, and the way back to them
 * after perfdata_walk(). A file's own records are read where they are mapped. Compressed ones are
 * unpacked a second time, and each block of them is kept only until all who have claimed it have
 * read it.
 */
#pragma once

#include "lib/formats/record_header.h"
#include "lib/mapping.h"

/* The walk unpacks this much at a time. With the record that was cut, it makes a block. */
#define SEGMENT_BLOCK (SHELF_BLOCK_MOST / 2)

struct segment {
	const char *name; /* of the input */
	struct mapping mapping;
	struct bytes records; /* in the mapping */
	uintptr_t origin; /* the address of the record that is being visited, less its place */

	/* A segment of unpacked records has these in place of a mapping. */
	struct segment *packed_in;
	VEC(struct segment_block) blocks;
	size_t unpacked, claimed; /* how many blocks are unpacked again, and how many must be */
	struct unpacker *unpacker; /* only while there are more of the latter */
	VEC(u8 *) copies;
};

/* Whole records that follow each other. */
struct stretch {
	struct segment *segment;
	u64 place, size;
};

/* Where the record that is being visited lies. */
static inline struct stretch stretch_of(struct segment *segment, const u8 *record)
{
	return (struct stretch){ segment, (uintptr_t)record - segment->origin,
				 record_size(record) };
}

/* Makes some bytes of the record that is being visited last as long as the segment. */
struct bytes segment_keep(struct segment *segment, struct bytes bytes);
/* For the walk: a block of unpacked records ends at @place. */
void segment_end_block(struct segment *segment, u64 place);
void segment_free(struct segment *segment);

/*
 * Says that a stretch will be read, once. Call it after the walk, and for all stretches of a
 * segment before one is read. No record in it may have extra bytes.
 */
void stretch_claim(struct stretch stretch);

/* It holds nothing that must be freed. */
struct stretch_reader {
	const u8 *at, *pause, *end; /* of the bytes at hand. It looks up from them at @pause */
	const u8 *noted;
	struct stretch left; /* from @noted on; not empty at the end if records could not be read */
	struct segment_block *block; /* that is at hand, or NULL */
	u64 *done;
};

/* The size of what it reads is added to @done, now and then. */
static inline struct stretch_reader stretch_read(struct stretch stretch, u64 *done)
{
	return (struct stretch_reader){ .left = stretch, .done = done };
}

/* For stretch_next(). Returns false at the end. */
bool stretch_refill(struct stretch_reader *r);

/* The next record if it is at hand, or else NULL. */
static inline const u8 *stretch_peek(const struct stretch_reader *r)
{
	const u8 *record = r->at;

	/* The walk has checked the sizes, but someone may have written to the file since. */
	if (unlikely(record >= r->pause || record_size(record) < RECORD_HEADER ||
		     record_size(record) > r->end - record))
		return NULL;
	return record;
}

/* Moves past the record that stretch_peek() has given. */
static inline void stretch_skip(struct stretch_reader *r)
{
	record_prefetch(r->at);
	r->at += record_size(r->at);
}

/* The next record, which lasts until the next call, or NULL at the end. */
static inline const u8 *stretch_next(struct stretch_reader *r)
{
	if (unlikely(r->at >= r->pause) && !stretch_refill(r))
		return NULL;

	const u8 *record = stretch_peek(r);

	if (likely(record))
		stretch_skip(r);
	return record;
}
