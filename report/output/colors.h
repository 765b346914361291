/* The colour that every output gives to a state, and to a value of a track. */
#pragma once

#include "model/timeline/palette.h"
#include "model/timeline/track.h"

/* COLOR_BLANK for Idle, for Not alive and for a number that is no state. */
u32 state_color(enum state state);

/* The colour of a value that has a name. @label is that name, or NULL if it is not known yet. */
u32 value_color(const struct track *track, u64 value, const char *label);

#define DEALT_COLORS 30

/* The colours in the order in which values get them, from 0. After DEALT_COLORS they repeat. */
u32 dealt_color(u64 turn);
