/*
 * A file, plain or gzip, in which chosen lines can be rewritten later. Under gzip, each
 * such line is an uncompressed member of its own.
 */
#pragma once

#include "report/output/deflater.h"

#define SINK_RESERVE (1 * MIB) /* a caller may add this much between two flushes */

struct sink {
	const char *path;
	int fd;
	bool is_shared; /* other processes write to it too */
	char *text, *at; /* the buffer, and where to add to it */
	u64 size, reserved; /* of the file so far, and of the space that was asked for */
	struct deflater *zip; /* NULL for plain text */
	buffer zipped;
};

/* Opens an atomic file. Every function that can fail reports why and returns -1. */
int sink_open(struct sink *s, const char *path, bool gzip);
/* Writes the buffer out if it is worth it. */
int sink_flush(struct sink *s);
/* Adds any amount of text. */
int sink_add(struct sink *s, const buffer *text);
/* Adds text that can be rewritten, and says where it went. */
int sink_add_patchable(struct sink *s, const char *text, size_t size, u64 *place);
/* Rewrites such text with other text of the same size. */
int sink_patch(struct sink *s, u64 place, const char *text, size_t size);
/* Writes the buffer out, so that others may write from s->size on. */
int sink_drain(struct sink *s);
/* Reserves so many more bytes for them. */
void sink_lend(struct sink *s, u64 size);
int sink_finish(struct sink *s);
void sink_free(struct sink *s);
