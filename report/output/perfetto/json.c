/*
 * The Trace Event format: NAME.json or NAME.json.gz.
 *
 * Each strip is one of its threads, and each of the layout's tasks a process. A slice is a B and an
 * E: Perfetto rounds a start and a duration apart, which can make neighbours overlap. It sorts
 * events by time and keeps the file's order within an instant.
 */
#include "lib/json.h"

#include "lib/decimal.h"
#include "lib/intern.h"
#include "report/output/labels.h"
#include "report/output/perfetto/file.h"
#include "report/output/perfetto/strips.h"

struct json {
	struct strip_writer writer;
	const struct timeline *timeline;
	struct sink *sink;
	struct strips strips;
	u64 events, flows;
	u32 *pids; /* by row number */
	struct map quoted; /* by name */
};

struct place {
	u32 pid;
	u64 tid;
};

static struct json *json_of(struct strip_writer *writer)
{
	return container_of(writer, struct json, writer);
}

static void put(struct json *j, const char *text)
{
	j->sink->at = stpcpy(j->sink->at, text);
}

static void put_number(struct json *j, const char *before, u64 value)
{
	put(j, before);
	j->sink->at = put_decimal(j->sink->at, value);
}

/* @name lasts, so that its address can be a key. */
static void put_name(struct json *j, const char *before, const char *name)
{
	if (!map_get(&j->quoted, (uintptr_t)name)) {
		buffer json = { 0 };

		buffer_add_json(&json, name);
		map_put_ptr(&j->quoted, (uintptr_t)name, json.at);
	}
	put(j, before);
	put(j, map_ptr(&j->quoted, (uintptr_t)name));
}

/* Leaves the event's object open. */
static void put_event(struct json *j, const char *phase, struct place place, u64 time)
{
	put(j, j->events++ ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
	put(j, phase);
	put_number(j, "\",\"pid\":", place.pid);
	put_number(j, ",\"tid\":", place.tid);
	put_number(j, ",\"ts\":", time / 1000);

	/* The leading 1 keeps the zeros, and gives way to the point. */
	char *point = j->sink->at;

	put_number(j, "", 1000 + time % 1000);
	*point = '.';
}

/* @what is "process" or "thread". Either is ordered by its id. */
static void put_metadata(struct json *j, const char *what, struct place place, const char *name)
{
	put_event(j, "M", place, 0);
	put(j, ",\"name\":\"");
	put(j, what);
	put_name(j, "_name\",\"args\":{\"name\":", name);
	put(j, "}}");
	put_event(j, "M", place, 0);
	put(j, ",\"name\":\"");
	put(j, what);
	put_number(j, "_sort_index\",\"args\":{\"sort_index\":", place.tid);
	put(j, "}}");
}

static const struct row *row_at(const struct json *j, u32 row)
{
	return &j->timeline->layout.rows.at[row - 1];
}

/* Perfetto takes a tid that equals a pid for that process's main thread, so they lie above all. */
static struct place place_of(struct json *j, struct strip *strip)
{
	const struct timeline *timeline = j->timeline;
	u32 pid = j->pids[strip->row];

	if (unlikely(!strip->id)) {
		strip->id = timeline->layout.tasks.n +
			    strip->row * (STRIP_TRACKS + timeline->tracks.n) + strip->place;
		put_metadata(
			j, "thread", (struct place){ pid, strip->id },
			intern_format("%s: %s", row_at(j, strip->row)->name, strip_title(strip)));
	}
	return (struct place){ pid, strip->id };
}

static bool shows_all(struct strip_writer *self, const struct track *track, u32 row, u64 value)
{
	(void)self;
	(void)track;
	(void)row;
	(void)value;
	return true;
}

static void begin_slice(struct strip_writer *self, struct strip *strip, u64 time, const char *name)
{
	struct json *j = json_of(self);

	put_event(j, "B", place_of(j, strip), time);
	put_name(j, ",\"name\":", name);
	put(j, "}");
}

static void end_slice(struct strip_writer *self, struct strip *strip, u64 time)
{
	struct json *j = json_of(self);

	put_event(j, "E", place_of(j, strip), time);
	put(j, "}");
}

static void put_amount(struct json *j, const struct track *track, u64 value)
{
	put_name(j, ",\"args\":{", track->spec.title);
	put_number(j, (s64)value < 0 ? ":-" : ":", (s64)value < 0 ? -value : value);
	if (track->spec.decimals)
		put_number(j, "e-", track->spec.decimals);
	put(j, "}");
}

static void write_instant(struct strip_writer *self, struct strip *strip, u64 time,
			  const char *name, u64 value)
{
	struct json *j = json_of(self);

	put_event(j, "i", place_of(j, strip), time);
	put_name(j, ",\"s\":\"t\",\"name\":", name);
	if (strip->track->spec.flags & TRACK_QUANTITY)
		put_amount(j, strip->track, value);
	put(j, "}");
}

/* A counter is the process's. Perfetto names it by the event and its argument together. */
static void write_counter(struct strip_writer *self, struct strip *strip, u64 time, u64 value)
{
	struct json *j = json_of(self);

	strip->id = j->pids[strip->row];
	put_event(j, "C", (struct place){ strip->id, strip->id }, time);
	put_name(j, ",\"name\":", row_at(j, strip->row)->name);
	put_amount(j, strip->track, value);
	put(j, "}");
}

static int flush(struct strip_writer *self)
{
	return sink_flush(json_of(self)->sink);
}

static void write_state(struct json *j, const struct record *r)
{
	if (r->what == STATE_IDLE || r->what == STATE_NOT_ALIVE ||
	    !(j->timeline->stated & BIT(row_at(j, r->row)->application)))
		return;

	struct strip *strip = strips_at(&j->strips, r->row, STRIP_STATES);

	begin_slice(&j->writer, strip, r->time, state_label(r->what));
	end_slice(&j->writer, strip, r->value);
}

/* A flow joins slices, not moments, so each end gets a slice without a duration. */
static void write_arrow_end(struct json *j, const char *phase, u32 row, u64 time, u32 tag)
{
	struct strip *strip = strips_at(&j->strips, row, STRIP_ARROWS);

	begin_slice(&j->writer, strip, time, arrow_label(tag));
	put_event(j, phase, place_of(j, strip), time);
	put_name(j, ",\"name\":", arrow_label(tag));
	put_number(j, ",\"cat\":\"arrow\",\"id\":", j->flows);
	put(j, *phase == 'f' ? ",\"bp\":\"e\"}" : "}");
	end_slice(&j->writer, strip, time);
}

static int write_record(void *context, const struct record *r)
{
	struct json *j = context;

	if (r->kind == RECORD_STATE) {
		write_state(j, r);
	} else if (r->kind == RECORD_ARROW) {
		j->flows++;
		write_arrow_end(j, "s", r->row, r->time, r->what);
		write_arrow_end(j, "f", r->to_row, r->value, r->what);
	} else if (r->kind != RECORD_VOID) {
		strips_take(&j->strips, r);
	}
	return sink_flush(j->sink);
}

static int write_processes(struct json *j)
{
	u32 row = 0, pid = 0;

	vec_each(task, &j->timeline->layout.tasks) {
		pid++;
		for (u32 i = 0; i < task->rows; i++)
			j->pids[++row] = pid;
		put_metadata(j, "process", (struct place){ pid, pid }, task->name);
		if (sink_flush(j->sink))
			return -1;
	}
	return 0;
}

static int write_all_events(struct perfetto_file *file)
{
	struct json j = {
		{ shows_all, begin_slice, end_slice, write_instant, write_counter, flush },
		&file->model->timeline,
		&file->sink,
	};

	j.pids = xcalloc(j.timeline->layout.rows.n + 1, sizeof(*j.pids));
	strips_open(&j.strips, file->model, &j.writer);
	put(&j, "{\"traceEvents\":[");

	int err = write_processes(&j) ?: replay_run(&file->replay, write_record, &j);

	err = err ?: strips_finish(&j.strips);
	/* As text, since it does not fit a double. */
	put_number(&j, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"origin_ns\":\"",
		   file->origin);
	put(&j, "\"}}\n");
	strips_free(&j.strips);
	map_free_all(&j.quoted);
	free(j.pids);
	return err;
}

static struct output *open_trace(const char *path, const struct output_context *context)
{
	return perfetto_file_open(path, context, write_all_events);
}

const struct output_format output_json = { ".json", .may_be_gzip = true, .open = open_trace,
					   .advice = perfetto_file_advice,
					   .takes_annotations = true };
