#include "decode/nanos6/scan.h"

#include "decode/nanos6/names.h"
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
struct class_info {
	const struct field
		*tid; /* the thread that the event names; for a switch, the next thread */
	const struct field *writer; /* in an external thread's event: which thread wrote it */
	const struct field *acquired, *flush_start, *flush_end;
	bool creates, takes_cpu, leaves_cpu;
	enum worker_change worker_change;
};

struct scan {
	struct ctf_visitor visitor;
	struct rank *rank;
	struct runtime_threads *threads;
	struct sorter *sorter;
	bool kernel;
	struct map infos; /* by class */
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

	return (scan->kernel ? nanos6_kernel_class : nanos6_runtime_class)(scan->rank->source.node,
									   name);
}

static const struct field *number_field(const struct event_class *class, const char *name)
{
	const struct field *field = class_field(class, name);

	return field && field->kind == FIELD_NUMBER ? field : NULL;
}

static const struct class_info *study_class(struct scan *scan, struct event_class *class)
{
	struct class_info *info = NEW(struct class_info);

	map_put_ptr(&scan->infos, (uintptr_t) class, info);
	class->occurs = true;
	if (scan->kernel) {
		thread_scan_prepare(class);
		info->tid = class_fits(class, "sched:sched_switch")
				    ? number_field(class, "next_pid")
				    : NULL;
		return info;
	}
	nanos6_refine_role(class);
	info->tid = number_field(class, "tid");
	info->writer = number_field(class, "unbounded.tid");
	info->acquired = number_field(class, "ts_acquire");
	info->flush_start = number_field(class, "start");
	info->flush_end = number_field(class, "end");
	info->creates = class_fits(class, "runtime:*thread_create");
	info->takes_cpu = class_fits(class, "runtime:thread_resume");
	info->leaves_cpu = class_fits(class, "runtime:thread_suspend") ||
			   class_fits(class, "runtime:thread_shutdown");
	if (info->takes_cpu || class_fits(class, "runtime:thread_create"))
		info->worker_change = WORKER_BEGINS;
	else if (class_fits(class, "runtime:thread_shutdown"))
		info->worker_change = WORKER_ENDS;
	return info;
}

static struct stored *store(struct scan *scan, enum line line, const struct event *event, s32 tid)
{
	struct stored *stored = sorter_add(scan->sorter, scan->lines + line, event->time,
					   sizeof(*stored) + event->size);

	*stored = (struct stored){ event->class, tid, (int16_t)scan->cpu };
	if (event->size)
		memcpy(stored->payload, event->data, event->size);
	return stored;
}

static void store_past(struct scan *scan, enum line line, struct event_class *class, u64 time,
		       s32 tid)
{
	class->occurs = true;
	store(scan, line, &(struct event){ MIN(time, scan->time), class }, tid);
}

static void take_runtime_event(struct scan *scan, const struct event *event,
			       const struct class_info *info)
{
	const struct field *named = info->writer ?: info->tid;
	s32 tid = named ? (u16)field_number(named, event) : scan->current;

	if (named)
		runtime_threads_note(scan->threads, tid, event->time, info->creates);
	if (info->acquired)
		store_past(scan, LINE_LOCKS, scan->lock_wait, field_number(info->acquired, event),
			   tid);
	if (info->flush_start && info->flush_end) {
		store_past(scan, LINE_FLUSHES, scan->flush_enter,
			   field_number(info->flush_start, event), tid);
		store_past(scan, LINE_FLUSHES, scan->flush_exit,
			   field_number(info->flush_end, event), tid);
	}
	store(scan, LINE_EVENTS, event, tid)->worker_change = info->worker_change;
	if (info->takes_cpu || info->leaves_cpu)
		scan->current = info->takes_cpu ? tid : NO_ID;
}

/* The kernel's events lack common_pid, so their thread is the one that the last switch named. */
static int take_kernel_event(struct scan *scan, struct event *event, const struct class_info *info)
{
	store(scan, LINE_EVENTS, event, scan->current);
	event->time = rank_node_time(scan->rank, event->time);
	event->cpu = scan->cpu;
	event->pid = event->tid = event->kernel_tid = NO_ID;
	if (info->tid)
		scan->current = (s32)field_number(info->tid, event);
	return thread_scan_count(event, scan->rank->source.name);
}

static int take_event(struct ctf_visitor *self, struct event *event)
{
	struct scan *scan = container_of(self, struct scan, visitor);
	struct source *source = &scan->rank->source;
	const struct class_info *info =
		map_ptr(&scan->infos, (uintptr_t)event->class) ?: study_class(scan, event->class);

	scan->steps_back += event->time < scan->time;
	scan->time = event->time;
	source->first_time = MIN(source->first_time, event->time);
	source->last_time = MAX(source->last_time, event->time);
	source->timed_events++;
	if (scan->kernel)
		return take_kernel_event(scan, event, info);
	take_runtime_event(scan, event, info);
	return scan->sorter->failed ? -1 : 0;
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
	/*
	 * A stream does not state its size, but it is cut short if a worker never leaves its CPU.
	 */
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

/* If perf has recorded the kernel too, each switch and system call would come twice. */
static bool wants_kernel(const struct rank *rank)
{
	if (rank->folders.kernel && rank->kernel_is_recorded)
		diag_note("%s is left out, since perf has recorded the kernel too",
			  rank->folders.kernel);
	return rank->folders.kernel && !rank->kernel_is_recorded;
}

int nanos6_scan(struct rank *rank, struct runtime_threads *threads, struct sorter *sorter)
{
	struct source *source = &rank->source;
	struct node *node = source->node;
	struct scan scan = {
		{ declare, nanos6_field_name, begin_stream, take_event, end_stream },
		rank,
		threads,
		sorter,
		.lock_wait = class_new(node, "runtime:scheduler_lock_wait", CLASS_SILENT),
		.flush_enter = class_new(node, "tracer:flush_enter", CLASS_SILENT),
		.flush_exit = class_new(node, "tracer:flush_exit", CLASS_SILENT),
		.thread_lost = class_new(node, "runtime:thread_lost", CLASS_SILENT),
		.lost = loss_classes_new(node).lost,
		.cpu = NO_ID,
		.current = NO_ID,
	};

	sorter->name = source->name;
	source->first_time = U64_MAX;

	int err = read_streams(&scan, rank->folders.user, rank->cpus + OTHER_STREAMS);

	scan.kernel = !err && wants_kernel(rank);
	if (scan.kernel)
		err = read_streams(&scan, rank->folders.kernel, rank->cpus);
	if (scan.steps_back) {
		diag_warn("%s is damaged: its time steps back %llu time%s", source->name,
			  scan.steps_back, plural(scan.steps_back));
		source->damaged = true;
	}
	map_free_all(&scan.infos);
	source->first_time = rank_node_time(rank, source->first_time);
	source->last_time = rank_node_time(rank, source->last_time);
	source->total = sorter->spooled;
	return err ? err : sorter_finish(sorter);
}
