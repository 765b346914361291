/*
 * Channels. Hooks set, push and pop values on the lane of a thread or a CPU. When time moves on,
 * whatever really changed becomes a record, so no value is repeated and none lasts for no time.
 */
#pragma once

#include "model/timeline/timeline.h"

#define NESTING_LIMIT 1024

struct level {
	u64 value, key;
	u64 since; /* when it was pushed, or U64_MAX if that was outside the selection */
};

/* One track on one lane. */
struct chan {
	u64 value, shown;
	u64 base; /* the value when the stack is empty; for points, 1 + the time of the last */
	struct level *stack;
	u32 depth; /* may exceed NESTING_LIMIT, beyond which levels are only counted */
	u16 room;
	bool dirty;
	bool is_listed; /* among its lane's sparse tracks */
};

/* Makes a CPU's lane show a thread's channels, or none if @guest is NULL. */
void lane_host(struct timeline *t, enum hosting by, struct lane *cpu, struct lane *guest);
/*
 * The tracks with TRACK_SPARSE that have a value or a stack on @lane or on @other, which may be
 * NULL. They are in the timeline's order. The list lasts until @lane uses another.
 */
track_list lane_sparse_tracks(struct lane *lane, struct lane *other);
/* Zeroes every channel, and frees the channels once that is drawn. The lane may be used again. */
void lane_retire(struct timeline *t, struct lane *lane);
void lane_free(struct lane *lane);

/* Sets the value that shows when nothing is pushed. */
void chan_set(struct track *track, struct lane *lane, u64 value);
u64 chan_get(const struct track *track, const struct lane *lane);
/* Shows a CPU's own value again, in place of that of the thread on it. */
void chan_restate(struct track *track, struct lane *lane);
void chan_push(struct track *track, struct lane *lane, u64 value, u64 key);
/* Pops down to and including the latest push with @key. Does nothing if there is none. */
bool chan_pop(struct track *track, struct lane *lane, u64 key);
/*
 * Spans that overlap without nesting. The latest to begin shows. chan_end() ends the latest span
 * with @key and no other, and does nothing if there is none.
 */
void chan_begin(struct track *track, struct lane *lane, u64 value, u64 key);
void chan_end(struct track *track, struct lane *lane, u64 key);
u32 chan_depth(const struct track *track, const struct lane *lane);

/* The latest push, or NULL if there is none or it was past NESTING_LIMIT. */
const struct level *chan_top(const struct track *track, const struct lane *lane);
/* The key of the latest push, or 0 if the stack is empty. */
u64 chan_top_key(const struct track *track, const struct lane *lane);

/* Empties the stack and sets the value. */
void chan_reset(struct track *track, struct lane *lane, u64 value);
/* Draws a value at this instant, even if it is the same as the last. @lane may be NULL. */
void chan_point(struct track *track, struct lane *lane, u64 value);

/* These are for the timeline itself. The first gives a new track its place on every lane. */
void chans_add_track(struct timeline *t, struct track *track);
/* Draws the values that have changed in the present instant. */
void chans_draw(struct timeline *t);
/* Draws again those of the tracks with TRACK_REPEATS that have not, and sets t->next_repeat. */
void chans_repeat(struct timeline *t);
