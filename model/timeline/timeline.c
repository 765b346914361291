#include "model/timeline/timeline.h"

#include "lib/intern.h"
#include "model/timeline/chan.h"

struct track *timeline_add_track(struct timeline *t, struct track_spec spec)
{
	struct track *track = track_new(spec);

	track->timeline = t;
	vec_each(other, &t->tracks)
		if (streq((*other)->spec.name, spec.name))
			track->spec.name = intern_format("%s-%u", spec.name, spec.type);
	vec_push(&t->tracks, track);
	chans_add_track(t, track);
	return track;
}

struct track *timeline_track(const struct timeline *t, u32 type)
{
	vec_each(track, &t->tracks)
		if ((*track)->spec.type == type)
			return *track;
	return NULL;
}

static void set_row_state(struct timeline *t, u32 row, enum state state)
{
	struct row_state *s = &t->states[row];

	s->state = state;
	if (!s->dirty) {
		s->dirty = true;
		vec_push(&t->changed_rows, row);
	}
}

void timeline_take_rows(struct timeline *t)
{
	t->states = xcalloc(t->layout.rows.n + 1, sizeof(*t->states));
	for (u32 row = 1; row <= t->layout.rows.n; row++) {
		t->states[row].application = t->layout.rows.at[row - 1].application;
		vec_push(&t->own_rows, row);
	}
}

void timeline_share_rows(struct timeline *t, const struct timeline *whole, row_list rows)
{
	t->is_share = true;
	t->layout = whole->layout;
	t->states = whole->states;
	t->own_rows = rows;
}

void timeline_open(struct timeline *t, bool threaded)
{
	if (!t->states)
		timeline_take_rows(t);
	vec_each(row, &t->own_rows)
		set_row_state(t, *row, STATE_UNKNOWN);
	stream_open(&t->stream, t->own_rows.n, threaded);
}

void lane_set_state(struct timeline *t, const struct lane *lane, enum state state)
{
	if (lane->row)
		set_row_state(t, lane->row, state);
}

void lane_amend_state(struct timeline *t, const struct lane *lane, enum state state)
{
	struct row_state *s = &t->states[lane->row];

	if (lane->row && s->state == s->shown && !(t->ended && s->dirty))
		s->state = s->shown = state;
}

static void end_state(struct timeline *t, struct row_state *s)
{
	if (!s->open)
		return;
	t->stated |= (s->shown != STATE_UNKNOWN) << s->application;
	stream_complete(&t->stream, s->open, t->now, RECORD_STATE, s->shown, s - t->states, 0);
}

static void draw_state(struct timeline *t, u32 row)
{
	struct row_state *s = &t->states[row];

	s->dirty = false;
	if (s->open && s->state == s->shown)
		return;
	end_state(t, s);
	s->shown = s->state;
	s->open = stream_add(&t->stream, t->now, 0,
			     record_packed(RECORD_STATE, RECORD_OPEN, s->state, row, 0));
}

static void draw_changes(struct timeline *t)
{
	if (unlikely(t->now >= t->next_repeat))
		chans_repeat(t);
	for (size_t i = 0; i < t->changed_rows.n; i++)
		draw_state(t, t->changed_rows.at[i]);
	t->changed_rows.n = 0;
	chans_draw(t);
}

/*
 * Until the selection begins, time stands at 0, so that all that has changed by then is drawn
 * there.
 */
static void begin_or_end(struct timeline *t, u64 time)
{
	if (!t->started) {
		t->started = true;
		t->stream.origin = time + t->skip;
	}
	t->muted = time < t->stream.origin || t->ended;
	if (t->ended)
		t->next = U64_MAX;
	else
		t->next = t->muted ? t->stream.origin : time + 1;
}

void timeline_move(struct timeline *t, u64 time)
{
	if (unlikely(!t->started || t->muted)) {
		begin_or_end(t, time);
		if (time <= t->stream.origin)
			return;
	}
	draw_changes(t);
	t->now = time - t->stream.origin;
	t->next = time + 1;
	if (unlikely(t->length && t->now >= t->length)) {
		t->now = t->length - 1;
		t->ended = true;
		begin_or_end(t, time);
	}
}

int timeline_close(struct timeline *t)
{
	if (!t->ended)
		draw_changes(t);
	t->now++;
	vec_each(row, &t->own_rows)
		end_state(t, &t->states[*row]);
	return stream_close(&t->stream);
}

void timeline_free(struct timeline *t)
{
	t->stream.failed = true;
	stream_close(&t->stream);
	vec_each(track, &t->tracks)
		track_free(*track);
	if (!t->is_share) {
		layout_free(&t->layout);
		free(t->states);
	}
	vec_free(&t->own_rows);
	vec_free(&t->tracks);
	for (enum hosting by = 0; by < HOSTINGS; by++)
		vec_free(&t->followers[by]);
	vec_free(&t->changed_rows);
	vec_free(&t->changes);
	vec_free(&t->repeating);
	vec_free(&t->retired);
	vec_free(&t->names);
	map_free(&t->name_ids);
}

u32 timeline_name_id(struct timeline *t, const char *name)
{
	u32 id = map_get(&t->name_ids, (uintptr_t)name);

	if (unlikely(!id && name)) {
		vec_push(&t->names, name);
		id = t->names.n;
		map_put(&t->name_ids, (uintptr_t)name, id);
	}
	return id;
}
