/*
 * The stream as both of Perfetto's formats have it. Slices on one of its tracks must nest, and
 * those of different views do not. So each view of each row gets a track of its own, called a strip
 * here, on which a format is told to put slices, instants and a counter's values.
 */
#pragma once

#include "model/model.h"

/* The strips of a row, in order. Those of the tracks follow. */
enum {
	STRIP_STATES,
	STRIP_ARROWS,
	STRIP_TRACKS
};

struct strip {
	u32 row, place;
	const struct track *track; /* NULL for states and arrows */
	u64 id; /* for the format to set; 0 at first */

	VEC(const char *) open; /* the names of its slices */
	bool outermost_by_value; /* that slice had no annotation, so only a value can end it */
	u64 last_point;
};

/* What a format does. Names last, so their addresses can be keys. */
struct strip_writer {
	/* Whether a value is to be drawn on a row. One that is not counts as 0. */
	bool (*shows)(struct strip_writer *self, const struct track *track, u32 row, u64 value);
	void (*begin)(struct strip_writer *self, struct strip *strip, u64 time, const char *name);
	void (*end)(struct strip_writer *self, struct strip *strip, u64 time);
	/* @value is an amount if the track is a quantity. */
	void (*instant)(struct strip_writer *self, struct strip *strip, u64 time, const char *name,
			u64 value);
	void (*counter)(struct strip_writer *self, struct strip *strip, u64 time, u64 value);
	/* Returns -1 after reporting an error. */
	int (*flush)(struct strip_writer *self);
};

struct strips {
	const struct model *model;
	struct strip_writer *writer;
	struct map tracks, by_place; /* by type; by row and place */
};

/* Call it once the timeline is closed. */
void strips_open(struct strips *strips, const struct model *model, struct strip_writer *writer);
/* Takes an event or an annotation. States and arrows are for the format to draw. */
void strips_take(struct strips *strips, const struct record *record);
/* Ends all that is open. Returns -1 if the writer failed. */
int strips_finish(struct strips *strips);
void strips_free(struct strips *strips);

/* The strip of a row's states or arrows. */
struct strip *strips_at(struct strips *strips, u32 row, u32 place);
/* Ends the strip's slices, and begins one unless @name is NULL. */
void strips_replace(struct strips *strips, struct strip *strip, u64 time, const char *name);

const char *strip_title(const struct strip *strip);
