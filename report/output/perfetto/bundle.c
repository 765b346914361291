#include "report/output/perfetto/bundle.h"

#define USUAL_PRIORITY 120 /* the stream has none */
#define IN_HARD_IRQ 0x08

/* Fields, by message. */
enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2,
	BUNDLE_COMPACT_SCHED = 4,

	COMPACT_NAME = 5,

	EVENT_TIME = 1,
	EVENT_TID = 2,
	EVENT_SCHED_SWITCH = 4,
	EVENT_CPU_FREQUENCY = 11,
	EVENT_CPU_IDLE = 13,
	EVENT_PROCESS_FREE = 240,

	SWITCH_FIELD_PREV_NAME = 1,
	SWITCH_FIELD_NEXT_NAME = 5,
	SWITCH_FIELD_NEXT_PRIORITY = 7,

	POWER_STATE = 1,
	POWER_CPU = 2,

	FREE_TID = 2,
};

static const u8 field_numbers[PACKED_FIELDS] = { 1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 12 };

/*
 * Told of no kernel, Perfetto reads these bits as Linux 4.4 had them. It has no state for what is
 * unknown, so Parked stands in, which no program's thread is ever in.
 */
static u32 bits_of(enum state state)
{
	switch (state) {
	case STATE_RUNNABLE:
		return 0;
	case STATE_BLOCKED:
		return 0x1;
	case STATE_UNINTERRUPTIBLE:
		return 0x2;
	case STATE_NOT_ALIVE:
		return 0x10;
	default:
		return 0x200;
	}
}

struct open_event {
	size_t event, payload;
};

static struct open_event begin_event(struct bundle *b, u64 time, u32 kind)
{
	size_t event = proto_begin(&b->events, BUNDLE_EVENT);

	b->count++;
	proto_number(&b->events, EVENT_TIME, time);
	proto_number(&b->events, EVENT_TID, 0);
	return (struct open_event){ event, proto_begin(&b->events, kind) };
}

static void end_event(struct bundle *b, struct open_event open)
{
	proto_end(&b->events, open.payload);
	proto_end(&b->events, open.event);
}

static const char *name_of(const struct identity *thread)
{
	return thread ? thread->name : "swapper";
}

/* A packed event takes the running thread from the switch before, so the first must be whole. */
static void begin_packed(struct bundle *b)
{
	b->count++;
	if (likely(b->has_begun))
		return;

	struct open_event open = begin_event(b, 0, EVENT_SCHED_SWITCH);

	proto_name(&b->events, SWITCH_FIELD_PREV_NAME, name_of(NULL));
	proto_name(&b->events, SWITCH_FIELD_NEXT_NAME, name_of(NULL));
	proto_number(&b->events, SWITCH_FIELD_NEXT_PRIORITY, USUAL_PRIORITY);
	end_event(b, open);
	b->has_begun = true;
}

static u64 place_of_name(struct bundle *b, const struct identity *thread)
{
	uintptr_t name = (uintptr_t)name_of(thread);

	if (unlikely(!map_get(&b->name_places, name))) {
		map_put(&b->name_places, name, b->name_places.n + 1);
		proto_name(&b->names, COMPACT_NAME, name_of(thread));
	}
	return map_get(&b->name_places, name) - 1;
}

static void add(struct bundle *b, enum packed_field field, u64 number)
{
	buffer_add_varint(&b->packed[field], number);
}

void bundle_add_switch(struct bundle *b, u64 time, enum state left_in, const struct identity *next)
{
	begin_packed(b);
	add(b, SWITCH_TIME, time - b->last_switch);
	add(b, SWITCH_PREV_STATE, bits_of(left_in));
	add(b, SWITCH_NEXT_TID, next ? next->tid : 0);
	add(b, SWITCH_NEXT_PRIORITY, USUAL_PRIORITY);
	add(b, SWITCH_NEXT_NAME, place_of_name(b, next));
	b->last_switch = time;
}

void bundle_add_waking(struct bundle *b, u64 time, const struct identity *woken, bool by_interrupt)
{
	begin_packed(b);
	add(b, WAKING_TIME, time - b->last_waking);
	add(b, WAKING_TID, woken->tid);
	add(b, WAKING_TARGET_CPU, b->cpu);
	add(b, WAKING_PRIORITY, USUAL_PRIORITY);
	add(b, WAKING_NAME, place_of_name(b, woken));
	add(b, WAKING_FLAGS, by_interrupt ? IN_HARD_IRQ : 0);
	b->last_waking = time;
}

void bundle_add_free(struct bundle *b, u64 time, const struct identity *thread)
{
	struct open_event open = begin_event(b, time, EVENT_PROCESS_FREE);

	proto_number(&b->events, FREE_TID, thread->tid);
	end_event(b, open);
}

static void add_power_event(struct bundle *b, u64 time, u32 kind, u32 state)
{
	struct open_event open = begin_event(b, time, kind);

	proto_number(&b->events, POWER_STATE, state);
	proto_number(&b->events, POWER_CPU, b->cpu);
	end_event(b, open);
}

void bundle_add_frequency(struct bundle *b, u64 time, u32 khz)
{
	add_power_event(b, time, EVENT_CPU_FREQUENCY, khz);
}

void bundle_add_idle(struct bundle *b, u64 time, u32 index)
{
	add_power_event(b, time, EVENT_CPU_IDLE, index);
}

/* Perfetto reads a bundle's packed events before its whole ones, so each kind gets its own. */
static void move_part(const struct bundle *b, buffer *out, const buffer *part)
{
	if (!part->n)
		return;

	size_t packet = proto_begin(out, TRACE_PACKET);
	size_t bundle = proto_begin(out, PACKET_FTRACE_EVENTS);

	proto_number(out, BUNDLE_CPU, b->cpu);
	buffer_add(out, part->at, part->n);
	proto_end(out, bundle);
	proto_end(out, packet);
}

void bundle_move(struct bundle *b, buffer *out)
{
	buffer compact = { 0 };

	for (enum packed_field field = 0; field < PACKED_FIELDS; field++) {
		if (b->packed[field].n)
			proto_bytes(&b->names, field_numbers[field], &b->packed[field]);
		vec_free(&b->packed[field]);
	}
	if (b->names.n)
		proto_bytes(&compact, BUNDLE_COMPACT_SCHED, &b->names);
	move_part(b, out, &b->events);
	move_part(b, out, &compact);
	vec_free(&compact);
	vec_free(&b->events);
	vec_free(&b->names);
	map_free(&b->name_places);
	b->count = b->last_switch = b->last_waking = 0;
}
