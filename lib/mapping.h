/* An input in memory, however large: mapped from its file, and given back as it is read. */
#pragma once

#include "lib/bytes.h"
#include "lib/shelf.h"

/* All of a context's mappings. */
struct mappings {
	VEC(struct mapped_file *) files;
	size_t resident; /* how much has been read since pages were last given back */
	size_t step;
	struct shelf shelf; /* for what is unpacked from them */
};

struct mapping {
	struct bytes bytes;
	struct mapped_file *file; /* NULL if it is empty */
};

/* Maps what @fd holds, by way of a spool if it is not a plain file. Reports errors about @name. */
int mapping_open(struct mapping *m, int fd, const char *name);
/* The same, but of a stream that does not begin with @magic, only the start is read. */
int mapping_open_expecting(struct mapping *m, int fd, const char *name, const char *magic);
void mapping_close(struct mapping *m);
/* The name of the input that is mapped at @address, or NULL. */
const char *mapping_name_at(const void *address);

/*
 * Notes that some bytes have been read. They stay valid, but may leave memory, since all of a
 * context's mappings share one budget.
 */
void mapping_consumed(struct mapping *m, const u8 *from, size_t size);
/* The same for a reader that leaps, and so makes the kernel map what lies between its reads. */
void mapping_picked(struct mapping *m, const u8 *from, size_t size);
/* Gives back all that has been read, of every mapping. */
void mappings_rest(void);
/* How many bytes are worth a call to mapping_consumed(). It falls as more files are mapped. */
size_t mapping_step(void);
/* Says that reading will go on from @at, so that a spare thread can have the pages ready. */
void mapping_expect(struct mapping *m, const u8 *at);
