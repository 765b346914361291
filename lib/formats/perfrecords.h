/* The parts of the kernel's records that both tools read: mappings, and the tails of samples. */
#pragma once

#include "lib/formats/perfdata.h"
#include "lib/symbols/symtab.h"

/* A process maps code. */
struct code_map {
	struct load_segment where;
	const char *path; /* interned */
	struct build_id build_id;
};

/* Reads an MMAP or MMAP2 record, of whose @body the pid and the tid have been taken. */
struct code_map code_map_take(const u8 *record, struct bytes *body);

static inline bool record_maps_code(const u8 *record)
{
	return !(record_misc(record) & PERF_RECORD_MISC_MMAP_DATA);
}

/* What a sample has of its call stack. */
struct sample_stack {
	struct bytes chain; /* the addresses that the kernel has found */
	struct bytes registers; /* the program's: a word for each bit of the mask, or none */
	u64 register_mask;
	struct bytes copy; /* of the program's stack, from its pointer up */
	bool is_64_bit, has_copy;
	bool fills_copy; /* so there may be more of it */
};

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
