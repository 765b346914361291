#include "report/output/perfetto/samples.h"

#define SEQUENCE 2 /* apart from that of the track events */

/* Fields and values, by message. An interned message has its id in field 1. */
enum {
	INTERNED_FUNCTION_NAME = 5,
	INTERNED_FRAME = 6,
	INTERNED_STACK = 7,
	INTERNED_BUILD_ID = 16,
	INTERNED_PATH = 17,
	INTERNED_MAPPING = 19,
	ID = 1,

	STRING_TEXT = 2,
	MAPPING_BUILD_ID = 2,
	MAPPING_PATH = 7,
	FRAME_NAME = 2,
	FRAME_MAPPING = 3,
	FRAME_ADDRESS = 4,
	STACK_FRAME = 2,

	SAMPLE_CPU = 1,
	SAMPLE_PID = 2,
	SAMPLE_TID = 3,
	SAMPLE_STACK = 4,
	SAMPLE_MODE = 5,
	SAMPLE_COUNT = 6,
	MODE_KERNEL = 1,
	MODE_USER = 2,
};

static size_t begin_interned(buffer *out, u32 field, u64 id)
{
	size_t start = proto_begin(out, field);

	proto_number(out, ID, id);
	return start;
}

static void add_string(buffer *out, u32 field, u64 id, const char *text)
{
	size_t start = begin_interned(out, field, id);

	proto_name(out, STRING_TEXT, text);
	proto_end(out, start);
}

static u64 add_object(struct samples *s, const char *object, buffer *out)
{
	u64 id = map_get(&s->objects, (uintptr_t)object);

	if (id)
		return id;
	map_put(&s->objects, (uintptr_t)object, id = s->objects.n + 1);
	add_string(out, INTERNED_PATH, id, object ?: "");
	add_string(out, INTERNED_BUILD_ID, id, "");

	size_t start = begin_interned(out, INTERNED_MAPPING, id);

	proto_number(out, MAPPING_BUILD_ID, id);
	proto_number(out, MAPPING_PATH, id);
	proto_end(out, start);
	return id;
}

/* A function is one frame, whose id and address are one more than the function's own id. */
static void add_function(struct samples *s, u32 function, buffer *out)
{
	if (map_get(&s->functions, function))
		return;
	map_put(&s->functions, function, true);
	add_string(out, INTERNED_FUNCTION_NAME, function + 1, function_label(s->stacks, function));

	u64 object = add_object(s, s->stacks->functions.at[function].object, out);
	size_t start = begin_interned(out, INTERNED_FRAME, function + 1);

	proto_number(out, FRAME_NAME, function + 1);
	proto_number(out, FRAME_MAPPING, object);
	proto_number(out, FRAME_ADDRESS, function + 1);
	proto_end(out, start);
}

static void add_stack(struct samples *s, u32 stack, buffer *out)
{
	size_t data = proto_begin(out, PACKET_INTERNED_DATA);
	VEC(u32) functions = { 0 };

	for (u32 each = stack; each; each = stack_caller(s->stacks, each)) {
		vec_push(&functions, stack_frame(s->stacks, each)->function);
		add_function(s, *vec_last(&functions), out);
	}

	size_t start = begin_interned(out, INTERNED_STACK, stack);

	while (functions.n)
		proto_number(out, STACK_FRAME, functions.at[--functions.n] + 1);
	proto_end(out, start);
	proto_end(out, data);
	vec_free(&functions);
}

void samples_write(struct samples *s, const struct record *record, const struct identity *thread,
		   buffer *out)
{
	u32 stack = record->value & (BIT(STACK_BITS) - 1);
	size_t packet = proto_begin(out, TRACE_PACKET);

	proto_number(out, PACKET_TIMESTAMP, record->time);
	proto_number(out, PACKET_SEQUENCE_ID, SEQUENCE);
	proto_number(out, PACKET_SEQUENCE_FLAGS,
		     SEQUENCE_NEEDS_NAMES | (s->stacks_written.n ? 0 : SEQUENCE_BEGINS));
	if (!map_get(&s->stacks_written, stack))
		add_stack(s, stack, out);
	map_put(&s->stacks_written, stack, true);
	map_add(&s->periods, record->to_row, record->value >> STACK_BITS);

	size_t sample = proto_begin(out, PACKET_PERF_SAMPLE);

	proto_number(out, SAMPLE_CPU, MIN(MAX(record->to_row, 1), PERFETTO_CPUS) - 1);
	proto_number(out, SAMPLE_PID, thread->pid);
	proto_number(out, SAMPLE_TID, thread->tid);
	proto_number(out, SAMPLE_STACK, stack);
	proto_number(out, SAMPLE_MODE,
		     stack_frame(s->stacks, stack)->owner == OWNED_BY_KERNEL ? MODE_KERNEL
									     : MODE_USER);
	proto_number(out, SAMPLE_COUNT, map_get(&s->periods, record->to_row));
	proto_end(out, sample);
	proto_end(out, packet);
}

void samples_free(struct samples *s)
{
	map_free(&s->functions);
	map_free(&s->objects);
	map_free(&s->stacks_written);
	map_free(&s->periods);
}
