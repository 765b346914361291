#include "report/output/perfetto/strips.h"

#include "lib/intern.h"
#include "report/output/labels.h"

/* Perfetto drops a deeper beginning, but not its end, which would end the slice around it. */
#define DEPTH_LIMIT 512

struct shown_track {
	const struct track *track;
	u32 place; /* among a row's strips */
	struct map labels;
};

void strips_open(struct strips *strips, const struct model *model, struct strip_writer *writer)
{
	*strips = (struct strips){ model, writer };
	vec_each(track, &model->timeline.tracks) {
		if (!(*track)->drawn || ((*track)->spec.flags & TRACK_AUXILIARY))
			continue;

		struct shown_track *shown = NEW(struct shown_track);

		shown->track = *track;
		shown->place = STRIP_TRACKS + strips->tracks.n;
		vec_each(label, &(*track)->labels)
			map_put_ptr(&shown->labels, label->value, label_text(label, model));
		map_put_ptr(&strips->tracks, (*track)->spec.type, shown);
	}
}

struct strip *strips_at(struct strips *strips, u32 row, u32 place)
{
	struct strip *strip = map_ptr(&strips->by_place, key_pair(row, place));

	if (unlikely(!strip)) {
		map_put_ptr(&strips->by_place, key_pair(row, place), strip = NEW(struct strip));
		*strip = (struct strip){ row, place };
	}
	return strip;
}

static struct strip *strip_of(struct strips *strips, const struct shown_track *shown, u32 row)
{
	struct strip *strip = strips_at(strips, row, shown->place);

	strip->track = shown->track;
	return strip;
}

const char *strip_title(const struct strip *strip)
{
	if (strip->track)
		return strip->track->spec.title;
	return strip->place == STRIP_STATES ? "State" : "Arrows";
}

static void begin_slice(struct strips *strips, struct strip *strip, u64 time, const char *name)
{
	vec_push(&strip->open, name);
	if (strip->open.n <= DEPTH_LIMIT)
		strips->writer->begin(strips->writer, strip, time, name);
}

static void end_slices(struct strips *strips, struct strip *strip, u64 time, size_t keep)
{
	for (; strip->open.n > keep; strip->open.n--)
		if (strip->open.n <= DEPTH_LIMIT)
			strips->writer->end(strips->writer, strip, time);
}

void strips_replace(struct strips *strips, struct strip *strip, u64 time, const char *name)
{
	end_slices(strips, strip, time, 0);
	if (name)
		begin_slice(strips, strip, time, name);
}

static const char *label_of(const struct shown_track *shown, u64 value)
{
	return map_ptr(&shown->labels, value) ?: intern_format("%llu", value);
}

/* Where annotations have not led to this value, as after a gap, the nesting starts anew. */
static void take_name(struct strips *strips, struct strip *strip, u64 time, const char *name)
{
	/* A task's label is blank while the task is suspended. Only its end ends its slice. */
	bool is_suspended = !name && strip->track->spec.type == TYPE_TASK_LABEL &&
			    strip->open.n > strip->outermost_by_value;

	if (is_suspended || (strip->open.n && *vec_last(&strip->open) == name))
		return;
	strips_replace(strips, strip, time, name);
	strip->outermost_by_value = name;
}

static void take_value(struct strips *strips, const struct shown_track *shown,
		       const struct record *r)
{
	const struct track_spec *spec = &shown->track->spec;
	struct strip_writer *writer = strips->writer;
	struct strip *strip = strip_of(strips, shown, r->row);
	bool is_shown = writer->shows(writer, shown->track, r->row, r->value);

	if (!(spec->flags & (TRACK_POINTS | TRACK_QUANTITY))) {
		take_name(strips, strip, r->time,
			  is_shown && r->value ? label_of(shown, r->value) : NULL);
	} else if (!is_shown) {
		return;
	} else if (spec->flags & TRACK_BACKWARD) {
		writer->counter(writer, strip, strip->last_point, r->value);
		strip->last_point = r->time;
	} else if (spec->flags & TRACK_POINTS) {
		writer->instant(writer, strip, r->time,
				spec->flags & TRACK_QUANTITY ? spec->title
							     : label_of(shown, r->value),
				r->value);
	} else {
		writer->counter(writer, strip, r->time, r->value);
	}
}

/* A value shows only the innermost region or task. Annotations come before it with the rest. */
static void take_nesting(struct strips *strips, const struct shown_track *shown,
			 const struct record *r)
{
	struct strip *strip = strip_of(strips, shown, r->row);

	if (!r->to_row)
		end_slices(strips, strip, r->time, 0);
	strip->outermost_by_value &= strip->open.n > 0;
	if (r->what != ANNOTATION_REGION_END && r->what != ANNOTATION_TASK_END)
		begin_slice(strips, strip, r->time,
			    timeline_name(&strips->model->timeline, r->value) ?: intern("Unknown"));
	else if (strip->open.n > strip->outermost_by_value)
		end_slices(strips, strip, r->time, strip->open.n - 1);
}

/* The type of the track that a record is about, or 0. */
static u32 type_of(const struct record *r)
{
	if (r->kind == RECORD_EVENT)
		return r->type;
	if (r->what == ANNOTATION_TASK_BEGIN || r->what == ANNOTATION_TASK_END)
		return TYPE_TASK_LABEL;
	return r->what <= ANNOTATION_REGION_END ? TYPE_REGION : 0;
}

void strips_take(struct strips *strips, const struct record *record)
{
	const struct shown_track *shown = map_ptr(&strips->tracks, type_of(record));

	if (shown && record->kind == RECORD_EVENT)
		take_value(strips, shown, record);
	else if (shown)
		take_nesting(strips, shown, record);
}

int strips_finish(struct strips *strips)
{
	struct strip_writer *writer = strips->writer;

	map_each(slot, &strips->by_place) {
		struct strip *strip = slot->ptr;

		if (strip->id && strip->track && (strip->track->spec.flags & TRACK_BACKWARD))
			writer->counter(writer, strip, strip->last_point, 0);
		end_slices(strips, strip, strips->model->timeline.now, 0);
		if (writer->flush(writer))
			return -1;
	}
	return 0;
}

void strips_free(struct strips *strips)
{
	map_each(slot, &strips->tracks)
		map_free(&((struct shown_track *)slot->ptr)->labels);
	map_each(slot, &strips->by_place)
		vec_free(&((struct strip *)slot->ptr)->open);
	map_free_all(&strips->tracks);
	map_free_all(&strips->by_place);
}
