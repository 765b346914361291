#include "lib/sorter.h"

#include <unistd.h>

#include "lib/spool.h"

/* The lines share a budget, so the more lines there are, the smaller their blocks. */
#define BLOCKS_BUDGET (8 * MIB)
#define BLOCK_MIN (2 * KIB)
#define BLOCK_MAX (256 * KIB)

struct header {
	u64 time, size;
};

struct block {
	u64 place, size;
};

struct sorter_line {
	u64 key, time;
	VEC(struct block) blocks;
	buffer tail; /* the records after those blocks, which are still in memory */
	size_t next_block;
	struct bytes rest; /* of the block being read, or of the tail */
};

static void spill(struct sorter *s, struct sorter_line *line)
{
	if (!s->spooled)
		s->failed = (s->spool = spool_open(s->name)) < 0;
	s->failed = s->failed || spool_write(s->spool, line->tail.at, line->tail.n, s->name);
	vec_push(&line->blocks, (struct block){ s->spooled, line->tail.n });
	s->spooled += line->tail.n;
	line->tail.n = 0;
}

void *sorter_add(struct sorter *s, u64 key, u64 time, u32 size)
{
	struct sorter_line *line = map_ptr(&s->by_key, key);

	if (unlikely(!line)) {
		line = NEW(struct sorter_line);
		line->key = key;
		vec_push(&s->lines, line);
		map_put_ptr(&s->by_key, key, line);
	}
	if (line->tail.n >= BLOCK_MIN &&
	    (line->tail.n >= BLOCK_MAX || line->tail.n * s->lines.n >= BLOCKS_BUDGET))
		spill(s, line);
	vec_reserve(&line->tail, sizeof(struct header) + ALIGN8(size));

	struct header *header = (void *)(line->tail.at + line->tail.n);

	line->time = MAX(line->time, time);
	*header = (struct header){ line->time, size };
	line->tail.n += sizeof(*header) + ALIGN8(size);
	return header + 1;
}

/* Returns the line's next record without taking it, or NULL. */
static inline const struct header *peek(struct sorter *s, struct sorter_line *line)
{
	if (likely(line->rest.size))
		return (const void *)line->rest.at;

	size_t next = line->next_block++;

	if (next && next <= line->blocks.n) {
		struct block read = line->blocks.at[next - 1];

		mapping_consumed(&s->mapping, s->mapping.bytes.at + read.place, read.size);
		s->done += read.size;
	}
	if (next < line->blocks.n)
		line->rest = bytes_slice(s->mapping.bytes, line->blocks.at[next].place,
					 line->blocks.at[next].size);
	else if (next == line->blocks.n)
		line->rest = bytes_at(line->tail.at, line->tail.n);
	return line->rest.size ? (const void *)line->rest.at : NULL;
}

int sorter_finish(struct sorter *s)
{
	if (s->spooled) {
		s->failed = s->failed || mapping_open(&s->mapping, s->spool, s->name);
		close(s->spool);
		s->spool = -1;
	}
	for (size_t i = 0; i < s->lines.n && !s->failed; i++) {
		struct sorter_line *line = s->lines.at[i];

		heap_push(&s->order, (struct heap_entry){ peek(s, line)->time, line->key, line });
	}
	return s->failed ? -1 : 0;
}

bool sorter_next(struct sorter *s, struct sorted *record)
{
	if (s->taken) {
		struct sorter_line *line = s->order.at->item;
		const struct header *next = peek(s, line);

		if (line->rest.size)
			heap_replace(&s->order, (struct heap_entry){ next->time, line->key, line });
		else
			heap_pop(&s->order);
	}
	s->taken = s->order.n;
	if (!s->taken)
		return false;

	struct sorter_line *line = s->order.at->item;
	const struct header *header = (const void *)line->rest.at;

	take(&line->rest, sizeof(*header) + ALIGN8(header->size));
	*record = (struct sorted){ header->time,
				   line->key,
				   { (const u8 *)(header + 1), header->size } };
	return true;
}

void sorter_free(struct sorter *s)
{
	vec_each(line, &s->lines) {
		vec_free(&(*line)->blocks);
		vec_free(&(*line)->tail);
		free(*line);
	}
	if (s->spooled)
		close(s->spool);
	mapping_close(&s->mapping);
	vec_free(&s->lines);
	vec_free(&s->order);
	map_free(&s->by_key);
}
