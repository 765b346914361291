/*
 * The Trace Event format, for Perfetto's viewer: NAME.json or NAME.json.gz.
 *
 * Slices on one of Perfetto's threads must nest, and those of different views do not. So each view
 * of each row is a thread of its own, called a strip here, and each of the layout's tasks a
 * process. A slice is a B and an E: Perfetto rounds a start and a duration apart, which can make
 * neighbours overlap. It sorts events by time and keeps the file's order within an instant.
 */
#include "lib/decimal.h"
#include "lib/intern.h"
#include "lib/json.h"
#include "report/output/labels.h"
#include "report/output/output.h"
#include "report/output/replay.h"
#include "report/output/sink.h"

/* Perfetto drops a deeper B, but not its E, which would end the slice around it. */
#define DEPTH_LIMIT 512

/* The strips of a row, in order. Those of the tracks follow. */
enum {
	STRIP_STATES,
	STRIP_ARROWS,
	STRIP_TRACKS
};

struct strip {
	u32 pid;
	u64 tid;
	VEC(const char *) open; /* the names of its slices */
	bool outermost_by_value; /* that slice had no annotation, so only a value can end it */
	u64 last_point;
};

struct shown_track {
	const struct track *track;
	u32 place; /* among a row's strips */
	struct map labels;
};

struct perfetto {
	struct output output;
	const struct model *model;
	struct replay replay;
	struct sink sink;
	u64 origin, events, flows;
	u32 *pids; /* by row number */
	struct map tracks, strips; /* by type; by row and place */
	struct map quoted; /* by name */
};

static const char *const arrow_names[] = {
	[TAG_THREAD_WAKEUP] = "Wake-up",
	[TAG_CPU_WAKEUP] = "Wake-up",
	[TAG_HANDOVER] = "Handover",
	[TAG_TASK_DEPENDENCE] = "Task dependence",
	[TAG_JOB_DEPENDENCE] = "Job dependence",
	[TAG_GPU_LAUNCH] = "Launch",
};

static void put(struct perfetto *p, const char *text)
{
	p->sink.at = stpcpy(p->sink.at, text);
}

static void put_number(struct perfetto *p, const char *before, u64 value)
{
	put(p, before);
	p->sink.at = put_decimal(p->sink.at, value);
}

/* @name lasts, so that its address can be a key. */
static void put_name(struct perfetto *p, const char *before, const char *name)
{
	if (!map_get(&p->quoted, (uintptr_t)name)) {
		buffer json = { 0 };

		buffer_add_json(&json, name);
		map_put_ptr(&p->quoted, (uintptr_t)name, json.at);
	}
	put(p, before);
	put(p, map_ptr(&p->quoted, (uintptr_t)name));
}

/* Leaves the event's object open. */
static void put_event(struct perfetto *p, const char *phase, const struct strip *strip, u64 time)
{
	put(p, p->events++ ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
	put(p, phase);
	put_number(p, "\",\"pid\":", strip->pid);
	put_number(p, ",\"tid\":", strip->tid);
	put_number(p, ",\"ts\":", time / 1000);

	/* The leading 1 keeps the zeros, and gives way to the point. */
	char *point = p->sink.at;

	put_number(p, "", 1000 + time % 1000);
	*point = '.';
}

/* @what is "process" or "thread". Either is ordered by its id. */
static void put_metadata(struct perfetto *p, const char *what, const struct strip *strip,
			 const char *name)
{
	put_event(p, "M", strip, 0);
	put(p, ",\"name\":\"");
	put(p, what);
	put_name(p, "_name\",\"args\":{\"name\":", name);
	put(p, "}}");
	put_event(p, "M", strip, 0);
	put(p, ",\"name\":\"");
	put(p, what);
	put_number(p, "_sort_index\",\"args\":{\"sort_index\":", strip->tid);
	put(p, "}}");
}

static const struct row *row_at(const struct perfetto *p, u32 row)
{
	return &p->model->timeline.layout.rows.at[row - 1];
}

/* Perfetto takes a tid that equals a pid for that process's main thread, so they lie above all. */
static struct strip *strip_of(struct perfetto *p, u32 row, u32 place, const char *title)
{
	const struct timeline *timeline = &p->model->timeline;
	struct strip *strip = map_ptr(&p->strips, key_pair(row, place));

	if (likely(strip))
		return strip;
	strip = NEW(struct strip);
	strip->pid = p->pids[row];
	strip->tid = timeline->layout.tasks.n + row * (STRIP_TRACKS + timeline->tracks.n) + place;
	map_put_ptr(&p->strips, key_pair(row, place), strip);
	if (title)
		put_metadata(p, "thread", strip,
			     intern_format("%s: %s", row_at(p, row)->name, title));
	return strip;
}

static void begin_slice(struct perfetto *p, struct strip *strip, u64 time, const char *name)
{
	vec_push(&strip->open, name);
	if (strip->open.n > DEPTH_LIMIT)
		return;
	put_event(p, "B", strip, time);
	put_name(p, ",\"name\":", name);
	put(p, "}");
}

static void end_slices(struct perfetto *p, struct strip *strip, u64 time, size_t keep)
{
	for (; strip->open.n > keep; strip->open.n--) {
		if (strip->open.n > DEPTH_LIMIT)
			continue;
		put_event(p, "E", strip, time);
		put(p, "}");
	}
}

static void write_state(struct perfetto *p, const struct record *r)
{
	if (r->what == STATE_IDLE || r->what == STATE_NOT_ALIVE ||
	    !(p->model->timeline.stated & BIT(row_at(p, r->row)->application)))
		return;

	struct strip *strip = strip_of(p, r->row, STRIP_STATES, "State");

	begin_slice(p, strip, r->time, state_label(r->what));
	end_slices(p, strip, r->value, 0);
}

/* A flow joins slices, not moments, so each end gets a slice without a duration. */
static void write_arrow_end(struct perfetto *p, const char *phase, u32 row, u64 time, u32 tag)
{
	struct strip *strip = strip_of(p, row, STRIP_ARROWS, "Arrows");

	begin_slice(p, strip, time, arrow_names[tag]);
	put_event(p, phase, strip, time);
	put_name(p, ",\"name\":", arrow_names[tag]);
	put_number(p, ",\"cat\":\"arrow\",\"id\":", p->flows);
	put(p, *phase == 'f' ? ",\"bp\":\"e\"}" : "}");
	end_slices(p, strip, time, 0);
}

static void write_arrow(struct perfetto *p, const struct record *r)
{
	p->flows++;
	write_arrow_end(p, "s", r->row, r->time, r->what);
	write_arrow_end(p, "f", r->to_row, r->value, r->what);
}

static void put_amount(struct perfetto *p, const struct track *track, u64 value)
{
	put_name(p, ",\"args\":{", track->spec.title);
	put_number(p, (s64)value < 0 ? ":-" : ":", (s64)value < 0 ? -value : value);
	if (track->spec.decimals)
		put_number(p, "e-", track->spec.decimals);
	put(p, "}}");
}

/* Perfetto names a counter by the event and its argument together. */
static void write_counter(struct perfetto *p, const struct shown_track *shown, u32 row, u64 time,
			  u64 value)
{
	put_event(p, "C", &(struct strip){ .pid = p->pids[row], .tid = p->pids[row] }, time);
	put_name(p, ",\"name\":", row_at(p, row)->name);
	put_amount(p, shown->track, value);
}

static const char *label_of(const struct shown_track *shown, u64 value)
{
	return map_ptr(&shown->labels, value) ?: intern_format("%llu", value);
}

static void write_point(struct perfetto *p, const struct shown_track *shown, const struct record *r)
{
	const struct track *track = shown->track;
	bool is_amount = track->spec.flags & TRACK_QUANTITY;

	put_event(p, "i", strip_of(p, r->row, shown->place, track->spec.title), r->time);
	put_name(p, ",\"s\":\"t\",\"name\":",
		 is_amount ? track->spec.title : label_of(shown, r->value));
	if (is_amount)
		put_amount(p, track, r->value);
	else
		put(p, "}");
}

/* Where annotations have not led to this value, as after a gap, the nesting starts anew. */
static void write_named(struct perfetto *p, const struct shown_track *shown, const struct record *r)
{
	struct strip *strip = strip_of(p, r->row, shown->place, shown->track->spec.title);
	const char *name = r->value ? label_of(shown, r->value) : NULL;

	if (strip->open.n && *vec_last(&strip->open) == name)
		return;
	end_slices(p, strip, r->time, 0);
	strip->outermost_by_value = name;
	if (name)
		begin_slice(p, strip, r->time, name);
}

static void write_value(struct perfetto *p, const struct record *r)
{
	const struct shown_track *shown = map_ptr(&p->tracks, r->what);
	unsigned flags = shown->track->spec.flags;

	if (flags & TRACK_BACKWARD) {
		struct strip *strip = strip_of(p, r->row, shown->place, NULL);

		write_counter(p, shown, r->row, strip->last_point, r->value);
		strip->last_point = r->time;
	} else if (flags & TRACK_POINTS) {
		write_point(p, shown, r);
	} else if (flags & TRACK_QUANTITY) {
		write_counter(p, shown, r->row, r->time, r->value);
	} else {
		write_named(p, shown, r);
	}
}

/* A value shows only the innermost region or task. Annotations come before it, and give the rest.
 */
static void write_annotation(struct perfetto *p, const struct record *r)
{
	bool is_task = r->what == ANNOTATION_TASK_BEGIN || r->what == ANNOTATION_TASK_END;
	const struct shown_track *shown =
		map_ptr(&p->tracks, is_task ? TYPE_TASK_LABEL : TYPE_REGION);

	if (r->what > ANNOTATION_TASK_END || !shown)
		return;

	struct strip *strip = strip_of(p, r->row, shown->place, shown->track->spec.title);

	if (!r->to_row)
		end_slices(p, strip, r->time, 0);
	strip->outermost_by_value &= strip->open.n > 0;
	if (r->what != ANNOTATION_REGION_END && r->what != ANNOTATION_TASK_END)
		begin_slice(p, strip, r->time,
			    timeline_name(&p->model->timeline, r->value) ?: intern("Unknown"));
	else if (strip->open.n > strip->outermost_by_value)
		end_slices(p, strip, r->time, strip->open.n - 1);
}

static int write_record(void *context, const struct record *r)
{
	struct perfetto *p = context;

	if (r->kind == RECORD_EVENT)
		write_value(p, r);
	else if (r->kind == RECORD_STATE)
		write_state(p, r);
	else if (r->kind == RECORD_ARROW)
		write_arrow(p, r);
	else if (r->kind == RECORD_ANNOTATION)
		write_annotation(p, r);
	return sink_flush(&p->sink);
}

static void index_tracks(struct perfetto *p)
{
	vec_each(track, &p->model->timeline.tracks) {
		if (!(*track)->drawn)
			continue;

		struct shown_track *shown = NEW(struct shown_track);

		shown->track = *track;
		shown->place = STRIP_TRACKS + p->tracks.n;
		vec_each(label, &(*track)->labels)
			map_put_ptr(&shown->labels, label->value, label_text(label, p->model));
		map_put_ptr(&p->tracks, (*track)->spec.type, shown);
	}
}

static int write_processes(struct perfetto *p)
{
	const struct layout *layout = &p->model->timeline.layout;
	u32 row = 0, pid = 0;

	p->pids = xcalloc(layout->rows.n + 1, sizeof(*p->pids));
	vec_each(task, &layout->tasks) {
		pid++;
		for (u32 i = 0; i < task->rows; i++)
			p->pids[++row] = pid;
		put_metadata(p, "process", &(struct strip){ .pid = pid, .tid = pid }, task->name);
		if (sink_flush(&p->sink))
			return -1;
	}
	return 0;
}

static int end_strips(struct perfetto *p)
{
	const struct timeline *timeline = &p->model->timeline;

	for (u32 row = 1; row <= timeline->layout.rows.n; row++) {
		map_each(slot, &p->tracks) {
			const struct shown_track *shown = slot->ptr;
			struct strip *strip = map_ptr(&p->strips, key_pair(row, shown->place));

			if (!strip)
				continue;
			if (shown->track->spec.flags & TRACK_BACKWARD)
				write_counter(p, shown, row, strip->last_point, 0);
			end_slices(p, strip, timeline->now, 0);
			if (sink_flush(&p->sink))
				return -1;
		}
	}
	return 0;
}

static int begin(struct output *self, u64 origin)
{
	container_of(self, struct perfetto, output)->origin = origin;
	return 0;
}

static int keep(struct output *self, const struct record *records, size_t count, ticket first)
{
	(void)first;
	return replay_keep(&container_of(self, struct perfetto, output)->replay, records, count);
}

static int finish(struct output *self)
{
	struct perfetto *p = container_of(self, struct perfetto, output);

	put(p, "{\"traceEvents\":[");
	index_tracks(p);
	if (write_processes(p) || replay_run(&p->replay, write_record, p) || end_strips(p))
		return -1;
	/* As text, since it does not fit a double. */
	put_number(p, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"origin_ns\":\"", p->origin);
	put(p, "\"}}\n");
	if (sink_finish(&p->sink))
		return -1;
	self->size = p->sink.size;
	return 0;
}

static void release(struct output *self, bool published)
{
	struct perfetto *p = container_of(self, struct perfetto, output);

	(void)published;
	map_each(slot, &p->tracks)
		map_free(&((struct shown_track *)slot->ptr)->labels);
	map_each(slot, &p->strips)
		vec_free(&((struct strip *)slot->ptr)->open);
	map_free_all(&p->tracks);
	map_free_all(&p->strips);
	map_free_all(&p->quoted);
	replay_close(&p->replay);
	sink_free(&p->sink);
	free(p->pids);
	free(p);
}

static const char *advise(const struct output *output)
{
	(void)output;
	return "Open it in Perfetto's viewer: https://ui.perfetto.dev";
}

static struct output *open_trace(const char *path, const struct output_context *context)
{
	struct perfetto *p = NEW(struct perfetto);

	p->output = (struct output){ begin, keep, finish, release, .path = path };
	p->model = context->model;
	if (!replay_open(&p->replay, path) && !sink_open(&p->sink, path, ends_with(path, ".gz")))
		return &p->output;
	release(&p->output, false);
	return NULL;
}

const struct output_format output_perfetto = { ".json", .may_be_gzip = true, .open = open_trace,
					       .advice = advise, .takes_annotations = true };
