#include "record/files/code.h"

#include <sys/utsname.h>

#include "lib/diag.h"
#include "lib/formats/perfrecords.h"
#include "lib/symbols/answers.h"
#include "lib/symbols/unwind.h"

#define CLOCKS_SLACK_NS (20 * NS_PER_MS)

struct process {
	bool in_program;
	struct address_space *space;
	struct process_view view;
};

struct replay {
	const struct postscan *scan;
	const struct output *output;
	const struct namespaces *namespaces;
	u64 to_realtime; /* what to add to a record's time, or 0 if that is unknown */
	struct objects objects;
	struct map processes; /* by pid */
	struct call_stack stack;
};

static struct process *process_of(struct replay *r, s32 pid)
{
	struct process *process = map_ptr(&r->processes, pid);

	if (process)
		return process;

	const struct process_view *view = namespaces_view(r->namespaces, pid);

	map_put_ptr(&r->processes, pid, process = NEW(struct process));
	*process = (struct process){ postscan_is_in_program(r->scan, r->output, pid),
				     .view = view ? *view : (struct process_view){ NULL, pid } };
	return process;
}

static void take_fork(struct replay *r, const u8 *record)
{
	struct perf_record_fork fork;

	record_copy(&fork, record);

	struct process *child = process_of(r, (s32)fork.pid);
	const struct process *parent = process_of(r, (s32)fork.ppid);

	address_space_fork(&child->space, parent->space, &r->objects, (s32)fork.pid);
	child->view.root = child->view.root ?: parent->view.root;
	if (child->view.pid != (s32)fork.pid)
		objects_jit(&r->objects, (s32)fork.pid)->jit_pid = child->view.pid;
}

static void take_mapping(struct replay *r, const u8 *record, u64 time)
{
	struct bytes body = record_body(record);
	s32 pid = (s32)take64(&body);
	struct code_map map = code_map_take(record, &body);
	struct process *process = process_of(r, pid);

	if (pid < 0)
		objects_note_kernel(&r->objects, &map);
	if (!process->in_program)
		return;

	struct object *object = objects_mapped(&r->objects, &map, pid);

	object->root = object->root ?: process->view.root;
	object->jit_pid = process->view.pid;
	if (!object->mapped_by && time && r->to_realtime)
		object->mapped_by = time + r->to_realtime + CLOCKS_SLACK_NS;
	address_space_map(&process->space, map.where, object);
}

/* Of another process, only the kernel's functions are looked up. */
static void take_sample(struct replay *r, const struct perf_event_attr *attr, const u8 *record)
{
	struct places at = sample_places(attr->sample_type);
	struct sample_tail tail;

	if (sample_tail_read(&tail, attr,
			     bytes_at(record + at.size, record_size(record) - at.size)))
		unwind(&r->stack, &r->objects, process_of(r, (s32)load32(record + at.tid))->space,
		       load64(record + at.ip), attr_has_stacks(attr) ? &tail.stack : NULL);
}

static void take_record(struct replay *r, const struct code_record *each, const u8 *record)
{
	struct bytes body = record_body(record);

	switch (record_type(record)) {
	case PERF_RECORD_SAMPLE:
		take_sample(r, each->attr, record);
		break;
	case PERF_RECORD_FORK:
		take_fork(r, record);
		break;
	case PERF_RECORD_COMM:
		address_space_share(&process_of(r, (s32)take32(&body))->space, NULL);
		break;
	default:
		take_mapping(r, record, each->time);
	}
}

static void take_records(struct replay *r)
{
	const struct postscan *scan = r->scan;
	u64 done = 0, total = 0;

	vec_each(each, &scan->code) {
		stretch_claim(each->record);
		total += each->record.size;
	}
	vec_each(each, &scan->code) {
		struct stretch_reader reader = stretch_read(each->record, &done);

		for (const u8 *record; (record = stretch_next(&reader));)
			take_record(r, each, record);
		diag_progress("naming the code", done, total);
	}
	diag_progress_end();
}

static void store_object(struct output *output, struct object *object)
{
	const struct symtab *table = object_table(object);
	buffer packed = { 0 };

	if (table) {
		symtab_pack(table, &packed);
		output_add_named(output, SIDE_SYMBOLS, object->path, packed.at, packed.n);
	}
	/* A file that could not be read here may yet be found by pt-report --symfs. */
	if (object->points.n && (table || object->kind == OBJECT_JIT || object->map.symbols.n)) {
		packed.n = 0;
		answers_pack(object, &packed);
		output_add_named(output, SIDE_CODE, object->path, packed.at, packed.n);
	}
	vec_free(&packed);
}

/* What perf has made up of processes that ran already has no time, and keeps its order. */
static int by_time(const void *pa, const void *pb)
{
	const struct code_record *a = pa, *b = pb;

	return COMPARE(a->time, b->time) ?: COMPARE(a->order, b->order);
}

static u64 offset_to_realtime(const struct postscan *scan, struct side_clocks now)
{
	const struct perf_event_attr *attr = scan->attrs.n ? scan->attrs.at[0] : NULL;
	u64 own = attr && !attr->use_clockid ? now.perf : 0;

	if (attr && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC_RAW)
		own = now.raw;
	return own ? now.realtime - own : 0;
}

void code_store(struct postscan *scan, struct output *output, const struct namespaces *namespaces,
		struct side_clocks now, bool is_new)
{
	struct replay *r = NEW(struct replay);
	struct utsname host;

	uname(&host);
	r->scan = scan;
	r->output = output;
	r->namespaces = namespaces;
	r->to_realtime = offset_to_realtime(scan, now);
	r->objects.search = (struct object_search){
		"",
		true,
		is_new ? output->began - 1 : 0,
		.abi = abi_of(host.machine),
		.way_out = "Give pt-report --symfs a folder that has the recorded binary.",
		.expects_files = true
	};
	vec_sort(&scan->code, by_time);
	take_records(r);
	vec_each(object, &r->objects.all)
		store_object(output, *object);
	map_each(slot, &r->processes)
		address_space_share(&((struct process *)slot->ptr)->space, NULL);
	map_free_all(&r->processes);
	objects_free(&r->objects);
	free(r);
}
