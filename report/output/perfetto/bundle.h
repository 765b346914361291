/* The kernel's events on one CPU, as Perfetto's own tracer would have bundled them. */
#pragma once

#include "report/output/perfetto/identity.h"

#define CPUIDLE_EXIT UINT32_MAX

/* Switches and wake-ups are packed, with an array for each of their fields. */
enum packed_field {
	SWITCH_TIME,
	SWITCH_PREV_STATE,
	SWITCH_NEXT_TID,
	SWITCH_NEXT_PRIORITY,
	SWITCH_NEXT_NAME,
	WAKING_TIME,
	WAKING_TID,
	WAKING_TARGET_CPU,
	WAKING_PRIORITY,
	WAKING_NAME,
	WAKING_FLAGS,
	PACKED_FIELDS
};

struct bundle {
	u32 cpu;
	bool has_begun;
	size_t count; /* of the events that it holds */
	buffer events, names, packed[PACKED_FIELDS];
	struct map name_places;
	u64 last_switch, last_waking;
};

/* For each of these, time does not fall. A NULL thread is the idle task. */
void bundle_add_switch(struct bundle *b, u64 time, enum state left_in, const struct identity *next);
/* The waker is whoever runs on the CPU. */
void bundle_add_waking(struct bundle *b, u64 time, const struct identity *woken, bool by_interrupt);
/* From now on the thread's id may be another's. */
void bundle_add_free(struct bundle *b, u64 time, const struct identity *thread);
void bundle_add_frequency(struct bundle *b, u64 time, u32 khz);
void bundle_add_idle(struct bundle *b, u64 time, u32 index);

/* Appends what it holds as a packet, and frees that. The bundle can be used further. */
void bundle_move(struct bundle *b, buffer *out);
