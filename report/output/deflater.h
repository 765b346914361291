/*
 * Compresses on the pool's threads. The text is cut into pieces of one size, so the result does not
 * depend on the number of threads. The pieces make one gzip member, since some readers, such as
 * Perfetto up to v47, silently stop after the first.
 */
#pragma once

#include "lib/mem.h"

struct deflater *deflater_new(void);
void deflater_free(struct deflater *d);

/* Appends to @out what is ready. */
void deflater_add(struct deflater *d, const char *text, size_t size, buffer *out);
/* Waits for the rest, and ends the member. Further text begins another. */
void deflater_drain(struct deflater *d, buffer *out);

/* A gzip member that is not compressed, so that its size depends on @size alone. */
buffer stored_member(const char *text, size_t size);
