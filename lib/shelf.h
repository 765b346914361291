/*
 * Blocks of bytes that wait for their readers. A context's blocks stay in memory up to a budget,
 * and the rest go to a spool, whose room is used again as they leave. Messages are about @name.
 */
#pragma once

#include "lib/mem.h"

#define SHELF_BLOCK_MOST (128 * KIB)

/* All zeros is an empty shelf, which holds no memory and no descriptor. */
struct shelf {
	size_t blocks;
	size_t resident; /* bytes of blocks in memory */
	int spool; /* open if there are slots */
	u32 slots; /* how many blocks the spool has had at once */
	VEC(u32) free_slots;
	bool spool_failed; /* so that all further blocks stay in memory */
};

/* All zeros is a block that is not on the shelf. */
struct shelved {
	u8 *bytes; /* NULL while it is only in the spool */
	u32 size;
	u32 slot; /* its place in the spool, from 1; or 0 */
	u32 readers;
};

/* Takes over @bytes, which are from malloc(). */
void shelf_put(struct shelved *block, u8 *bytes, u32 size, const char *name);
/* The block's bytes, until shelf_release(). NULL, after a warning, if the spool cannot be read. */
const u8 *shelf_hold(struct shelved *block, const char *name);
void shelf_release(struct shelved *block);
/* Takes a block off the shelf, whoever holds it. It need not be on it. */
void shelf_drop(struct shelved *block);
