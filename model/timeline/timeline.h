/*
 * The timeline: its tracks, its rows with their states, and the present. Channels and arrows, in
 * chan.h and arrow.h, are drawn on it.
 */
#pragma once

#include "model/timeline/layout.h"
#include "model/timeline/stream.h"
#include "model/timeline/track.h"

typedef VEC(struct track *) track_list;

/* All channels of a thread or a CPU. */
struct lane {
	struct chan *chans; /* NULL until one is used */
	struct lane *hosts[HOSTINGS]; /* of the CPU that this thread is on */
	track_list *sparse; /* NULL until it uses such a track */
	u32 n_chans;
	u32 losses; /* how often its marks have had a gap */
	u32 row; /* 0 if it is not drawn */
	enum lane_kind kind;
};

struct change {
	struct track *track;
	struct lane *lane;
	u32 row; /* the lane's row at the time, since a shared row may pass on within an instant */
};

struct row_state {
	ticket open;
	u8 state, shown;
	u8 application;
	bool dirty;
};

typedef VEC(u32) row_list;

struct timeline {
	u64 now; /* since the origin */
	bool started;
	u64 next; /* the first time that is later than now */
	u64 skip, length; /* of the selected time; a length of 0 is all the rest */
	bool muted, ended; /* the present is outside the selection; it is after the selection */
	bool takes_annotations;
	bool takes_schedule; /* ANNOTATION_SWITCH and ANNOTATION_WAKING too */
	bool takes_links; /* the annotations for the critical path too */
	bool takes_envelopes; /* ANNOTATION_ARROW_TAG and ANNOTATION_ARROW_POSTED too */
	VEC(const char *) names; /* in annotations; the name with id n is at index n - 1 */
	struct map name_ids;
	struct stream stream;
	struct layout layout;
	track_list tracks;
	track_list followers[HOSTINGS]; /* but for the sparse ones */
	u32 slots[LANE_KINDS];
	struct row_state *states; /* by row number */
	row_list own_rows; /* those that it draws states on: all, unless it has only a share */
	bool is_share; /* its layout and its states are another timeline's */
	unsigned stated; /* a bit for each application in which some state was known */
	u64 arrows[ARROW_TAGS]; /* how many were drawn */
	row_list changed_rows;
	VEC(struct change) changes, repeating;
	VEC(struct lane *) retired;
	u64 next_repeat;
	u64 too_deep; /* levels beyond NESTING_LIMIT */
	struct deep_level {
		const struct lane *lane;
		u64 time, depth;
	} last_too_deep;
};

/* Adds a track, which the timeline owns. That may be done at any time. */
struct track *timeline_add_track(struct timeline *t, struct track_spec spec);

/* The track of a type, or NULL. */
struct track *timeline_track(const struct timeline *t, u32 type);

/* Call it once the layout is whole. It makes all rows the timeline's own. */
void timeline_take_rows(struct timeline *t);
/* Lets @t draw on @rows, which it takes over. Timelines with other rows may run meanwhile. */
void timeline_share_rows(struct timeline *t, const struct timeline *whole, row_list rows);

/* Call it once the rows and the outputs are in place. Its own rows start as unknown. */
void timeline_open(struct timeline *t, bool threaded);
/* Ends every state just after the last moment. Returns -1 if an output failed. */
int timeline_close(struct timeline *t);
void timeline_free(struct timeline *t);

void timeline_move(struct timeline *t, u64 time);

/* The first call fixes the origin. A time in the past is taken as now. */
static inline void timeline_advance(struct timeline *t, u64 time)
{
	if (time >= t->next)
		timeline_move(t, time);
}

/* The present, but no earlier than the start of the selection and no later than its end. */
static inline u64 timeline_moment(const struct timeline *t)
{
	return t->now + t->ended;
}

void lane_set_state(struct timeline *t, const struct lane *lane, enum state state);
/* Changes the present state as of when it began. */
void lane_amend_state(struct timeline *t, const struct lane *lane, enum state state);

/* Once the selection is over: whether the last state that was drawn is still the present one. */
static inline bool lane_state_lasts(const struct timeline *t, const struct lane *lane)
{
	return lane->row && !t->states[lane->row].dirty;
}

/* The id, from 1, that stands for an interned @name in annotations. NULL has the id 0. */
u32 timeline_name_id(struct timeline *t, const char *name);

/* The name that has an id. Outputs and analyses may call it only once the timeline is closed. */
static inline const char *timeline_name(const struct timeline *t, u32 id)
{
	return id ? t->names.at[id - 1] : NULL;
}

/* @other goes into the record's to_row. */
static inline void lane_annotate(struct timeline *t, const struct lane *lane, enum annotation what,
				 u64 value, u32 other)
{
	if (t->takes_annotations && lane->row && !t->muted)
		stream_add(&t->stream, t->now, value,
			   record_packed(RECORD_ANNOTATION, RECORD_WHOLE, what, lane->row,
					 MIN(other, LAST_ROW)));
}

/* The same for what lasts. If it comes before the selection, it is put at the start of that. */
static inline void lane_annotate_state(struct timeline *t, const struct lane *lane,
				       enum annotation what, u64 value)
{
	if (t->takes_annotations && lane->row && !t->ended)
		stream_add(&t->stream, t->now, value,
			   record_packed(RECORD_ANNOTATION, RECORD_WHOLE, what, lane->row, 0));
}
