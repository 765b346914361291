/*
 * Puts records in time order, in little memory. They come in lines, each of which has a key and is
 * in order already: one line for each CPU, say. What does not fit in memory waits in a temporary
 * file. All zeros but for the name is an empty sorter.
 */
#pragma once

#include "lib/heap.h"
#include "lib/map.h"
#include "lib/mapping.h"

struct sorter {
	const char *name; /* of the input, for errors */
	struct map by_key;
	VEC(struct sorter_line *) lines;
	heap order;
	struct mapping mapping;
	int spool; /* the temporary file, once something has been written to it */
	u64 spooled, done; /* bytes */
	bool failed, taken;
};

struct sorted {
	u64 time, key;
	struct bytes data; /* aligned to 8 */
};

/*
 * Returns room for a record of @size bytes, to be filled before the next call. A time that steps
 * back within its line is raised to that of the record before. Among records of equal time, the one
 * with the lowest key comes first.
 */
void *sorter_add(struct sorter *s, u64 key, u64 time, u32 size);

/* Call after the last record. Returns -1 if any could not be kept, which has been reported. */
int sorter_finish(struct sorter *s);

/* Takes the next record, which is valid until the next call. Returns false at the end. */
bool sorter_next(struct sorter *s, struct sorted *record);

void sorter_free(struct sorter *s);
