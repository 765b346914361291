#include "lib/formats/segment.h"

#include "lib/formats/unpacker.h"

/* Whole records. A block begins where the one before it ends. */
struct segment_block {
	u64 end;
	u32 claims; /* by stretches that have not been read past it */
	struct shelved shelved;
};

struct bytes segment_keep(struct segment *segment, struct bytes bytes)
{
	if (!segment->packed_in || !bytes.size)
		return bytes;
	bytes.at = memcpy(xrealloc(NULL, bytes.size, 1), bytes.at, bytes.size);
	vec_push(&segment->copies, (u8 *)bytes.at);
	return bytes;
}

static u64 start_of(const struct segment *s, size_t block)
{
	return block ? s->blocks.at[block - 1].end : 0;
}

static size_t block_at(const struct segment *s, u64 place)
{
	return vec_count_upto(&s->blocks, end, place);
}

void segment_end_block(struct segment *segment, u64 place)
{
	if (place > start_of(segment, segment->blocks.n))
		vec_push(&segment->blocks, (struct segment_block){ place });
}

static void stop_unpacking(struct segment *s)
{
	if (s->unpacker)
		unpacker_free(s->unpacker);
	s->unpacker = NULL;
}

void segment_free(struct segment *segment)
{
	stop_unpacking(segment);
	vec_each(block, &segment->blocks)
		shelf_drop(&block->shelved);
	vec_each(copy, &segment->copies)
		free(*copy);
	vec_free(&segment->blocks);
	vec_free(&segment->copies);
	mapping_close(&segment->mapping);
	free(segment);
}

void stretch_claim(struct stretch stretch)
{
	struct segment *s = stretch.segment;

	if (!s->packed_in)
		return;

	size_t end = block_at(s, stretch.place + stretch.size - 1) + 1;

	for (size_t i = block_at(s, stretch.place); i < end; i++)
		s->blocks.at[i].claims++;
	s->claimed = MAX(s->claimed, end);
}

static void unpack_block(struct segment *s)
{
	struct segment_block *block = &s->blocks.at[s->unpacked];
	size_t size = block->end - start_of(s, s->unpacked);
	u8 *bytes = block->claims ? xrealloc(NULL, size, 1) : NULL;

	if (!s->unpacker)
		s->unpacker = unpacker_new(&s->packed_in->mapping, s->packed_in->records);
	if (unpacker_read(s->unpacker, bytes, size) == size && bytes)
		shelf_put(&block->shelved, bytes, size, s->name);
	else
		free(bytes);
	if (++s->unpacked == s->claimed)
		stop_unpacking(s);
}

static void enter_block(struct stretch_reader *r)
{
	struct segment *s = r->left.segment;
	size_t index = block_at(s, r->left.place);
	struct segment_block *block = &s->blocks.at[index];

	while (s->unpacked <= index)
		unpack_block(s);

	const u8 *bytes = block->shelved.size ? shelf_hold(&block->shelved, s->name) : NULL;

	if (!bytes)
		return;
	r->block = block;
	r->at = r->noted = bytes + (r->left.place - start_of(s, index));
	r->end = r->at + MIN(r->left.size, block->end - r->left.place);
}

static void leave_block(struct stretch_reader *r)
{
	struct segment *s = r->left.segment;
	struct segment_block *block = r->block;

	r->block = NULL;
	r->at = r->noted = r->end = NULL;
	shelf_release(&block->shelved);
	if (--block->claims)
		return;
	shelf_drop(&block->shelved);
	/*
	 * perf writes one CPU's buffer after another, so a whole round is needed at once. With a
	 * block of the next round for each that is read, the unpacker's thread never stands idle.
	 */
	if (s->unpacked < s->claimed)
		unpack_block(s);
}

bool stretch_refill(struct stretch_reader *r)
{
	struct segment *s = r->left.segment;
	size_t size = r->at - r->noted;

	mapping_consumed(&s->mapping, r->noted, size);
	r->left.place += size;
	r->left.size -= size;
	*r->done += size;
	if (r->block)
		leave_block(r);
	if (!r->left.size) {
		r->at = r->noted = r->end = NULL;
	} else if (s->packed_in) {
		enter_block(r);
	} else {
		r->at = r->noted = s->records.at + r->left.place;
		r->end = r->at + r->left.size;
	}

	size_t at_hand = r->end - r->at;

	r->pause = r->at;
	if (at_hand < RECORD_HEADER)
		return false;
	r->pause += MIN(at_hand - RECORD_HEADER + 1, r->block ? SIZE_MAX : mapping_step());
	return true;
}
