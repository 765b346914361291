/*
 * Compresses on the pool's threads. The text is cut into pieces of one size, each a gzip member,
 * so the result does not depend on the number of threads.
 */
#pragma once

#include "lib/mem.h"

struct deflater *deflater_new(void);
void deflater_free(struct deflater *d);

/* Each appends the members that are ready to @out, in order. deflater_drain() waits for all. */
void deflater_add(struct deflater *d, const char *text, size_t size, buffer *out);
void deflater_drain(struct deflater *d, buffer *out);
