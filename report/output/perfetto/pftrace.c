/*
 * Perfetto's own format: NAME.pftrace or NAME.pftrace.gz. This file writes the strips, as its track
 * events. schedule.c writes the CPU lanes and the threads' states, and samples.c the call stacks.
 */
#include "lib/intern.h"
#include "report/output/labels.h"
#include "report/output/perfetto/file.h"
#include "report/output/perfetto/samples.h"
#include "report/output/perfetto/schedule.h"

#define FLUSH_SIZE (64 * KIB)
#define SEQUENCE 1 /* of packets that share their numbers for names */

/* Fields and values, by message. */
enum {
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_THREAD = 4,
	TRACK_PARENT = 5,
	TRACK_COUNTER = 8,

	THREAD_PID = 1,
	THREAD_TID = 2,

	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_NAME_ID = 10,
	EVENT_TRACK = 11,
	EVENT_COUNT = 30,
	EVENT_FRACTION = 44,
	EVENT_FLOW_BEGINS = 47,
	EVENT_FLOW_ENDS = 48,

	ANNOTATION_COUNT = 4,
	ANNOTATION_FRACTION = 5,
	ANNOTATION_NAME = 10,

	INTERNED_EVENT_NAME = 2,
	NAME_ID = 1,
	NAME_TEXT = 2,
};

enum event_type {
	SLICE_BEGIN = 1,
	SLICE_END,
	INSTANT,
	COUNTER
};

struct pftrace {
	struct strip_writer writer;
	const struct model *model;
	struct sink *sink;
	buffer out;
	struct strips strips;
	struct schedule schedule;
	struct samples samples;
	struct map name_ids;
	struct map parents; /* the tracks of threads and of groups, by identity or by title */
	u64 tracks, flows; /* the last ids that were given */
};

struct open_packet {
	size_t packet, payload;
};

static struct pftrace *pftrace_of(struct strip_writer *writer)
{
	return container_of(writer, struct pftrace, writer);
}

static size_t begin_packet(struct pftrace *p, u64 time, bool has_name)
{
	size_t packet = proto_begin(&p->out, TRACE_PACKET);

	proto_number(&p->out, PACKET_TIMESTAMP, time);
	proto_number(&p->out, PACKET_SEQUENCE_ID, SEQUENCE);
	if (!p->tracks)
		proto_number(&p->out, PACKET_SEQUENCE_FLAGS, SEQUENCE_BEGINS);
	if (has_name)
		proto_number(&p->out, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_NAMES);
	return packet;
}

static void end_packet(struct pftrace *p, struct open_packet open)
{
	proto_end(&p->out, open.payload);
	proto_end(&p->out, open.packet);
}

/* The new track's id is p->tracks. */
static struct open_packet begin_track(struct pftrace *p, u64 time)
{
	size_t packet = begin_packet(p, time, false);
	size_t payload = proto_begin(&p->out, PACKET_TRACK_DESCRIPTOR);

	proto_number(&p->out, TRACK_UUID, ++p->tracks);
	return (struct open_packet){ packet, payload };
}

/* A thread's strips hang on the thread. All others are grouped by view, so that few are in sight.
 */
static u64 parent_of(struct pftrace *p, const struct strip *strip, const struct identity *thread,
		     u64 time)
{
	uintptr_t key = thread ? (uintptr_t)thread : (uintptr_t)strip_title(strip);

	if (map_get(&p->parents, key))
		return map_get(&p->parents, key);

	struct open_packet open = begin_track(p, time);

	if (thread) {
		size_t start = proto_begin(&p->out, TRACK_THREAD);

		proto_number(&p->out, THREAD_PID, thread->pid);
		proto_number(&p->out, THREAD_TID, thread->tid);
		proto_end(&p->out, start);
	} else {
		proto_name(&p->out, TRACK_NAME, strip_title(strip));
	}
	end_packet(p, open);
	map_put(&p->parents, key, p->tracks);
	return p->tracks;
}

/* Perfetto merges tracks of one name, and two processes may have a job or a fiber of one name. */
static const char *row_title(const struct row *row)
{
	if (row->application <= APPLICATION_THREADS || skip_prefix(row->name, row->task_name))
		return layout_short_name(row);
	return intern_format("%s (%s)", row->name, row->task_name);
}

static void describe(struct pftrace *p, struct strip *strip, u64 time, bool is_counter)
{
	const struct row *row = &p->model->timeline.layout.rows.at[strip->row - 1];
	const struct identity *thread = schedule_thread(&p->schedule, strip->row, time);
	u64 parent = parent_of(p, strip, thread, time);
	struct open_packet open = begin_track(p, time);

	proto_number(&p->out, TRACK_PARENT, parent);
	proto_name(&p->out, TRACK_NAME,
		   thread ? strip_title(strip)
			  : intern_format("%s: %s", row_title(row), strip_title(strip)));
	if (is_counter)
		proto_end(&p->out, proto_begin(&p->out, TRACK_COUNTER));
	end_packet(p, open);
	strip->id = p->tracks;
}

/* The first use of a name brings its text, in the packet that is open. */
static u64 name_id(struct pftrace *p, const char *name)
{
	u64 id = map_get(&p->name_ids, (uintptr_t)name);

	if (likely(id))
		return id;
	id = p->name_ids.n + 1;
	map_put(&p->name_ids, (uintptr_t)name, id);

	size_t data = proto_begin(&p->out, PACKET_INTERNED_DATA);
	size_t entry = proto_begin(&p->out, INTERNED_EVENT_NAME);

	proto_number(&p->out, NAME_ID, id);
	proto_name(&p->out, NAME_TEXT, name);
	end_packet(p, (struct open_packet){ data, entry });
	return id;
}

static struct open_packet begin_event(struct pftrace *p, struct strip *strip, u64 time,
				      enum event_type type, const char *name)
{
	if (unlikely(!strip->id))
		describe(p, strip, time, type == COUNTER);

	size_t packet = begin_packet(p, time, name);
	u64 id = name ? name_id(p, name) : 0;
	size_t payload = proto_begin(&p->out, PACKET_TRACK_EVENT);

	proto_number(&p->out, EVENT_TYPE, type);
	proto_number(&p->out, EVENT_TRACK, strip->id);
	if (name)
		proto_number(&p->out, EVENT_NAME_ID, id);
	return (struct open_packet){ packet, payload };
}

static void begin_slice(struct strip_writer *self, struct strip *strip, u64 time, const char *name)
{
	end_packet(pftrace_of(self), begin_event(pftrace_of(self), strip, time, SLICE_BEGIN, name));
}

static void end_slice(struct strip_writer *self, struct strip *strip, u64 time)
{
	end_packet(pftrace_of(self), begin_event(pftrace_of(self), strip, time, SLICE_END, NULL));
}

static void add_amount(buffer *out, const struct track *track, u64 value, u32 count_field,
		       u32 fraction_field)
{
	if (track->spec.decimals)
		proto_double(out, fraction_field, track_amount(track, (double)(s64)value));
	else
		proto_number(out, count_field, value);
}

static void write_instant(struct strip_writer *self, struct strip *strip, u64 time,
			  const char *name, u64 value)
{
	struct pftrace *p = pftrace_of(self);
	struct open_packet open = begin_event(p, strip, time, INSTANT, name);

	if (strip->track->spec.flags & TRACK_QUANTITY) {
		size_t start = proto_begin(&p->out, EVENT_ANNOTATION);

		proto_name(&p->out, ANNOTATION_NAME, "value");
		add_amount(&p->out, strip->track, value, ANNOTATION_COUNT, ANNOTATION_FRACTION);
		proto_end(&p->out, start);
	}
	end_packet(p, open);
}

static void write_counter(struct strip_writer *self, struct strip *strip, u64 time, u64 value)
{
	struct pftrace *p = pftrace_of(self);
	struct open_packet open = begin_event(p, strip, time, COUNTER, NULL);

	add_amount(&p->out, strip->track, value, EVENT_COUNT, EVENT_FRACTION);
	end_packet(p, open);
}

/* A slice of no length, since Perfetto nests the instants of one time, and only to its limit. */
static void write_flow_end(struct pftrace *p, u32 row, u64 time, u32 tag, u32 field)
{
	struct strip *strip = strips_at(&p->strips, row, STRIP_ARROWS);
	struct open_packet open = begin_event(p, strip, time, SLICE_BEGIN, arrow_label(tag));

	proto_fixed(&p->out, field, p->flows);
	end_packet(p, open);
	end_slice(&p->writer, strip, time);
}

/* Leaves out what the lanes and the states tell, and a CPU's copy of what its thread shows. */
static bool shows(struct strip_writer *self, const struct track *track, u32 row, u64 value)
{
	const struct schedule *schedule = &pftrace_of(self)->schedule;
	const struct track_spec *spec = &track->spec;
	bool is_rate =
		(spec->flags & (TRACK_QUANTITY | TRACK_POINTS | FOLLOWS_WORKER)) == TRACK_QUANTITY;

	if (spec->type == TYPE_PLACEMENT || (spec->type == TYPE_SYSCALL && value < FIRST_SYSCALL))
		return false;
	if (row > schedule->cpus.n)
		return true;
	if (spec->type == TYPE_TID || spec->type == TYPE_OWNER || spec->type == TYPE_FREQUENCY)
		return !schedule_has_lane(schedule, row);
	return is_rate || track->drawn == BIT(APPLICATION_CPUS);
}

static int move_to_sink(struct pftrace *p)
{
	int err = sink_add(p->sink, &p->out);

	p->out.n = 0;
	return err;
}

static int flush(struct strip_writer *self)
{
	return pftrace_of(self)->out.n < FLUSH_SIZE ? 0 : move_to_sink(pftrace_of(self));
}

static int write_record(void *context, const struct record *r)
{
	struct pftrace *p = context;

	schedule_take(&p->schedule, r);
	if (unlikely(r->kind == RECORD_ANNOTATION && r->what == ANNOTATION_SAMPLE)) {
		const struct identity *thread = schedule_thread(&p->schedule, r->row, r->time);

		if (thread)
			samples_write(&p->samples, r, thread, &p->out);
	} else if (r->kind == RECORD_EVENT || r->kind == RECORD_ANNOTATION) {
		strips_take(&p->strips, r);
	} else if (r->kind == RECORD_ARROW && r->what > TAG_CPU_WAKEUP) {
		p->flows++;
		write_flow_end(p, r->row, r->time, r->what, EVENT_FLOW_BEGINS);
		write_flow_end(p, r->to_row, r->value, r->what, EVENT_FLOW_ENDS);
	}
	return flush(&p->writer);
}

static int write_packets(struct perfetto_file *file)
{
	struct pftrace p = {
		{ shows, begin_slice, end_slice, write_instant, write_counter, flush },
		file->model,
		&file->sink,
		.samples = { file->model->stacks },
	};

	strips_open(&p.strips, p.model, &p.writer);
	schedule_open(&p.schedule, &p.strips, &p.out);

	int err = replay_run(&file->replay, write_record, &p);

	if (!err) {
		schedule_finish(&p.schedule);
		err = strips_finish(&p.strips) ?: move_to_sink(&p);
	}
	schedule_free(&p.schedule);
	samples_free(&p.samples);
	strips_free(&p.strips);
	map_free(&p.name_ids);
	map_free(&p.parents);
	vec_free(&p.out);
	return err;
}

static struct output *open_trace(const char *path, const struct output_context *context)
{
	return perfetto_file_open(path, context, write_packets);
}

const struct output_format output_pftrace = { ".pftrace",
					      .may_be_gzip = true,
					      .open = open_trace,
					      .advice = perfetto_file_advice,
					      .takes_annotations = true,
					      .takes_schedule = true };
