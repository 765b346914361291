/*
 * A journal is a list of entries of one size, kept on disk. All journals of a process share one
 * spool, the store, since there may be more nodes than open files. Each has one thread at a time.
 */
#pragma once

#include <stdatomic.h>

#include "lib/mem.h"

struct store {
	int fd;
	_Atomic u64 size;
	atomic_int error; /* an errno, once it has failed. Readers then find no more entries */
};

/* Reports such an error, and returns -1. */
int store_failed(int error);

struct extent {
	u64 first, count; /* of the journal's entries */
	u64 place; /* in the store */
};

struct journal {
	struct store *store;
	size_t entry_size;
	VEC(struct extent) extents;
	u64 stored; /* entries */
	buffer latest; /* the entries after those */
};

static inline struct journal journal_of(struct store *store, size_t entry_size)
{
	return (struct journal){ store, entry_size };
}

void journal_add(struct journal *journal, const void *entries, size_t count);
/* Replaces the entry with this index, from 0. */
void journal_put(struct journal *journal, u64 index, const void *entry);
/* Leaves nothing in memory. Call it before the journal is read. */
void journal_flush(struct journal *journal);
void journal_free(struct journal *journal);

/* All zeros but for the journal is one at its start. */
struct journal_reader {
	const struct journal *journal;
	size_t extent;
	u64 next; /* the first entry that is not in the block */
	buffer block;
	size_t taken; /* bytes of it */
	bool is_alone; /* no other reader has a block meanwhile, so that may be large */
};

/* Replaces the block by the next entries. Returns false if there are none. */
bool journal_load(struct journal_reader *reader);

/* The next entry, or NULL. It lasts until the next call. */
static inline const void *journal_take(struct journal_reader *reader)
{
	if (unlikely(reader->taken == reader->block.n) && !journal_load(reader))
		return NULL;
	reader->taken += reader->journal->entry_size;
	return reader->block.at + reader->taken - reader->journal->entry_size;
}

static inline void journal_reader_free(struct journal_reader *reader)
{
	vec_free(&reader->block);
}
