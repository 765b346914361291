/*
 * The first pass. libbabeltrace2 takes longer than all else, so it runs once and the events wait in
 * a sorter. There, what an event says of the past takes its place in time.
 */
#include "decode/nanos6/rank.h"
#include "lib/diag.h"
#include "lib/sys.h"
#include "model/thread_scan.h"

#define WORKER_STREAMS 1 /* the id of their class */
#define OTHER_STREAMS 2 /* how many: the leader's, and the external threads' */

/* Each stream has these lines in the sorter. */
enum line {
	LINE_LOCKS,
	LINE_FLUSHES,
	LINE_EVENTS,
	LINES
};

/* What the scan needs of a class. */
struct meaning_of {
	const struct field *tid; /* that the event names, or for a switch the next one */
	const struct field *writer; /* of an external thread's event */
	const struct field *acquired, *flush_start, *flush_end;
	bool creates, takes_cpu, leaves_cpu;
};

struct scan {
	struct ctf_visitor visitor;
	struct rank *rank;
	bool kernel;
	struct map meanings; /* by class */
	struct event_class *lock_wait, *flush_enter, *flush_exit, *thread_lost, *lost;
	u32 streams;
	u64 steps_back;

	/* Of the stream being read. */
	u64 lines, time;
	s32 cpu, current;
};

static struct event_class *declare(struct ctf_visitor *self, const char *name)
{
	struct scan *scan = container_of(self, struct scan, visitor);

	return (scan->kernel ? nanos6_kernel_class : nanos6_runtime_class)(scan->rank, name);
}

static const struct field *number_field(const struct event_class *class, const char *name)
{
	const struct field *field = class_field(class, name);

	return field && field->kind == FIELD_NUMBER ? field : NULL;
}

static const struct meaning_of *learn(struct scan *scan, struct event_class *class)
{
	struct meaning_of *m = NEW(struct meaning_of);

	map_put_ptr(&scan->meanings, (uintptr_t) class, m);
	class->occurs = true;
	if (scan->kernel) {
		thread_scan_prepare(class);
		m->tid = class_fits(class, "sched:sched_switch") ? number_field(class, "next_pid")
								 : NULL;
		return m;
	}
	nanos6_refine_role(class);
	m->tid = number_field(class, "tid");
	m->writer = number_field(class, "unbounded.tid");
	m->acquired = number_field(class, "ts_acquire");
	m->flush_start = number_field(class, "start");
	m->flush_end = number_field(class, "end");
	m->creates = class_fits(class, "runtime:*thread_create");
	m->takes_cpu = class_fits(class, "runtime:thread_resume");
	m->leaves_cpu = class_fits(class, "runtime:thread_suspend") ||
			class_fits(class, "runtime:thread_shutdown");
	return m;
}

static void store(struct scan *scan, enum line line, const struct event *event, s32 tid)
{
	struct stored *stored = sorter_add(&scan->rank->sorter, scan->lines + line, event->time,
					   sizeof(*stored) + event->size);

	*stored = (struct stored){ event->class, scan->cpu, tid };
	if (event->size)
		memcpy(stored->payload, event->data, event->size);
}

static void store_past(struct scan *scan, enum line line, struct event_class *class, u64 time,
		       s32 tid)
{
	class->occurs = true;
	store(scan, line, &(struct event){ MIN(time, scan->time), class }, tid);
}

static void take_runtime_event(struct scan *scan, const struct event *event,
			       const struct meaning_of *m)
{
	const struct field *named = m->writer ?: m->tid;
	s32 tid = named ? (u16)field_number(named, event) : scan->current;

	if (named)
		nanos6_note_member(scan->rank, tid, event->time, m->creates);
	if (m->acquired)
		store_past(scan, LINE_LOCKS, scan->lock_wait, field_number(m->acquired, event),
			   tid);
	if (m->flush_start && m->flush_end) {
		store_past(scan, LINE_FLUSHES, scan->flush_enter,
			   field_number(m->flush_start, event), tid);
		store_past(scan, LINE_FLUSHES, scan->flush_exit, field_number(m->flush_end, event),
			   tid);
	}
	store(scan, LINE_EVENTS, event, tid);
	if (m->takes_cpu || m->leaves_cpu)
		scan->current = m->takes_cpu ? tid : NO_ID;
}

/* These lack common_pid: their thread is the one that the last switch named. */
static int take_kernel_event(struct scan *scan, struct event *event, const struct meaning_of *m)
{
	store(scan, LINE_EVENTS, event, scan->current);
	event->time = nanos6_node_time(scan->rank, event->time);
	event->cpu = scan->cpu;
	event->pid = event->tid = event->kernel_tid = NO_ID;
	if (m->tid)
		scan->current = (s32)field_number(m->tid, event);
	return thread_scan_count(event, scan->rank->source.name);
}

static int take_event(struct ctf_visitor *self, struct event *event)
{
	struct scan *scan = container_of(self, struct scan, visitor);
	struct source *source = &scan->rank->source;
	const struct meaning_of *m =
		map_ptr(&scan->meanings, (uintptr_t)event->class) ?: learn(scan, event->class);

	scan->steps_back += event->time < scan->time;
	scan->time = event->time;
	source->first_time = MIN(source->first_time, event->time);
	source->last_time = MAX(source->last_time, event->time);
	source->timed_events++;
	if (scan->kernel)
		return take_kernel_event(scan, event, m);
	take_runtime_event(scan, event, m);
	return scan->rank->sorter.failed ? -1 : 0;
}

static void begin_stream(struct ctf_visitor *self, const struct ctf_stream *stream)
{
	struct scan *scan = container_of(self, struct scan, visitor);
	bool on_cpu = (scan->kernel || (stream->id == WORKER_STREAMS && !scan->rank->floats)) &&
		      (u64)stream->cpu < CPUS_LIMIT;

	scan->cpu = on_cpu ? (s32)stream->cpu : NO_ID;
	scan->lines = (scan->kernel ? 0 : RUNTIME_LINES) +
		      key_pair((u16)stream->cpu, scan->streams++ * LINES);
	scan->current = NO_ID;
	if (on_cpu)
		node_add_cpu(scan->rank->source.node, scan->cpu);
}

static void end_stream(struct ctf_visitor *self, const struct ctf_stream *stream)
{
	struct scan *scan = container_of(self, struct scan, visitor);
	struct loss_payload loss = { scan->kernel ? LOSS_RECORDS : LOSS_PROGRAM };
	/* A stream has no size, but every worker leaves its CPU before the end. */
	bool abandoned = !scan->kernel && scan->current != NO_ID;
	bool broken = stream->broken || abandoned;

	if (broken) {
		diag_warn(
			"%s is cut short or damaged, %s into the run. Converting as far as it goes",
			stream->path, amount_ns(scan->time).text);
		scan->rank->source.damaged = true;
	}
	if (abandoned)
		store(scan, LINE_EVENTS, &(struct event){ scan->time + 1, scan->thread_lost },
		      scan->current);
	if (broken && scan->cpu >= 0)
		store(scan, LINE_EVENTS,
		      &(struct event){ scan->time + 1, scan->lost, (u8 *)&loss, sizeof(loss) },
		      NO_ID);
	scan->cpu = scan->current = NO_ID;
	scan->time = 0;
}

static int read_streams(struct scan *scan, const char *folder, u32 expected)
{
	u32 before = scan->streams;
	int err = ctf_read(folder, &scan->visitor);
	u32 found = scan->streams - before;

	if (!err && found < expected) {
		diag_warn(
			"%s: %u of its %u streams %s missing, damaged or cut short before any event. Converting the others",
			folder, expected - found, expected, expected - found == 1 ? "is" : "are");
		scan->rank->source.damaged = true;
	}
	return err;
}

/* Two accounts of each switch and call would contradict each other. */
static bool wants_kernel(const struct rank *rank)
{
	if (rank->kernel_folder && rank->kernel_is_recorded)
		diag_note("%s is left out, since perf has recorded the kernel too",
			  rank->kernel_folder);
	return rank->kernel_folder && !rank->kernel_is_recorded;
}

int nanos6_scan(struct rank *rank)
{
	struct source *source = &rank->source;
	struct node *node = source->node;
	struct scan scan = {
		{ declare, nanos6_field_name, begin_stream, take_event, end_stream },
		rank,
		.lock_wait = class_new(node, "runtime:scheduler_lock_wait", CLASS_SILENT),
		.flush_enter = class_new(node, "tracer:flush_enter", CLASS_SILENT),
		.flush_exit = class_new(node, "tracer:flush_exit", CLASS_SILENT),
		.thread_lost = class_new(node, "runtime:thread_lost", CLASS_SILENT),
		.lost = loss_classes_new(node).lost,
		.cpu = NO_ID,
		.current = NO_ID,
	};

	rank->sorter.name = source->name;
	source->first_time = U64_MAX;

	int err = read_streams(&scan, rank->user_folder, rank->cpus + OTHER_STREAMS);

	scan.kernel = !err && wants_kernel(rank);
	if (scan.kernel)
		err = read_streams(&scan, rank->kernel_folder, rank->cpus);
	if (scan.steps_back) {
		diag_warn("%s is damaged: its time steps back %llu time%s", source->name,
			  scan.steps_back, plural(scan.steps_back));
		source->damaged = true;
	}
	map_free_all(&scan.meanings);
	source->first_time = nanos6_node_time(rank, source->first_time);
	source->last_time = nanos6_node_time(rank, source->last_time);
	source->total = rank->sorter.spooled;
	return err ?: sorter_finish(&rank->sorter);
}
