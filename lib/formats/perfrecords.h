/* The parts of the kernel's records that both tools read: mappings, and the tails of samples. */
#pragma once

#include "lib/formats/perfdata.h"
#include "lib/symbols/recorded.h"

/* Reads an MMAP or MMAP2 record, of whose @body the pid and the tid have been taken. */
struct code_map code_map_take(const u8 *record, struct bytes *body);

static inline bool record_maps_code(const u8 *record)
{
	return !(record_misc(record) & PERF_RECORD_MISC_MMAP_DATA);
}

static inline bool attr_has_stacks(const struct perf_event_attr *attr)
{
	return attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

/* What follows a sample's fixed fields. Each part is empty if the sample lacks it. */
struct sample_tail {
	struct bytes counters; /* of a group, if they have ids */
	struct bytes raw, aux;
	struct sample_stack stack;
};

/* Returns false if @rest is too short. */
bool sample_tail_read(struct sample_tail *tail, const struct perf_event_attr *attr,
		      struct bytes rest);
