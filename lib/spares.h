/* Blocks of one size that are used again. malloc() is slow for those that come and go in bursts. */
#pragma once

#include "lib/mem.h"

/* All zeros has none. Each block's first word points to the next. */
struct spares {
	void **first;
};

/* A block of zeros, as from xcalloc(). */
static inline void *spares_take(struct spares *spares, size_t size)
{
	void **block = spares->first;

	if (!block)
		return xcalloc(1, size);
	spares->first = *block;
	return memset(block, 0, size);
}

static inline void spares_free(struct spares *spares)
{
	for (void **block; (block = spares->first); free(block))
		spares->first = *block;
}

/* In place of free(). AddressSanitizer still sees a block that is used afterwards. */
static inline void spares_give(struct spares *spares, void *block)
{
	*(void **)block = spares->first;
	spares->first = block;
#ifdef __SANITIZE_ADDRESS__
	spares_free(spares);
#endif
}
