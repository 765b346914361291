/*
 * Logical clocks. A moment is the latest of some other moments, each with a delay. What it follows
 * may become known in any order, and the moment is kept only while someone refers to it.
 */
#pragma once

#include "lib/mem.h"

/* A time: @delay after a moment, or after 0 if @after is NULL. It holds a reference. */
struct stamp {
	struct moment *after;
	u64 delay;
};

/* Returns a moment that may be made to follow others, and a reference to it. */
struct moment *moment_new(void);
/* The moment comes no earlier than @stamp. */
void moment_follow(struct moment *moment, struct stamp stamp);
/* It follows nothing more. Call it once for each moment, while holding a reference. */
void moment_seal(struct moment *moment);

/* A new reference to the time that is @delay after @stamp. */
struct stamp stamp_after(struct stamp stamp, u64 delay);
void stamp_drop(struct stamp *stamp);
/* All that it follows must have been sealed. */
u64 stamp_time(struct stamp stamp);
