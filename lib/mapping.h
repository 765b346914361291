/* An input in memory, however large: mapped from its file, and given back as it is read. */
#pragma once

#include "lib/bytes.h"

struct mapping {
	struct bytes bytes;
	struct mapped_file *file; /* NULL if it is empty */
};

/* Maps what @fd holds, by way of a spool if it is not a plain file. Reports errors about @name. */
int mapping_open(struct mapping *m, int fd, const char *name);
/* The same, but a stream that does not begin with @magic is not read to its end, if it has one. */
int mapping_open_expecting(struct mapping *m, int fd, const char *name, const char *magic);
void mapping_close(struct mapping *m);
/* The name of the input that is mapped at @address, or NULL. */
const char *mapping_name_at(const void *address);

/* Notes that some bytes have been read. They stay valid, but may leave memory: all share a budget.
 */
void mapping_consumed(struct mapping *m, const u8 *from, size_t size);
/* Says that it will be read on from @at, so that a spare thread can have the pages ready. */
void mapping_expect(struct mapping *m, const u8 *at);
/* How much is worth a call: the less, the more files are read at once. */
extern size_t mapping_step;

/* An empty temporary file without a name, or -1 after reporting why not. */
int spool_open(const char *name);
int spool_write(int spool, const void *data, size_t size, const char *name);

/* A temporary name for mkstemp() or mkdtemp(). The caller frees it. */
char *spool_template(void);

/* One with what @fd holds, or only its start if that is not @magic. */
int spool_stream(int fd, const char *name, const char *magic);
