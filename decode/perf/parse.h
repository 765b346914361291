/* Makes events of the kernel's records. Both passes parse every record, so the usual case is
 * inline. */
#pragma once

#include "decode/perf/attr.h"
#include "decode/perf/pt/payload.h"
#include "decode/perf/tracepoint/fallback_formats.h"
#include "decode/source.h"
#include "lib/formats/perfrecords.h"

/* Ends the name of a tracepoint's class, if the same events are in another class without stacks. */
#define STACKS_SUFFIX "/stacks/"

/* The classes of the records that are not samples. */
struct record_classes {
	struct event_class *fork, *exit, *name, *exec, *map, *sw, *pt_start;
	struct loss_classes loss;
};

struct parser {
	struct source *source;
	struct attrs attrs;
	struct formats *formats;
	struct fallback_formats fallback;
	struct record_classes classes;
	struct event_class *payloads[PT_PAYLOAD_KINDS]; /* NULL until the recording needs them */
	const char *formatless; /* the first tracepoint that has samples and no format, or NULL */
	bool per_task; /* the events follow some processes, not CPUs */
	bool in_cgroup; /* they do so on whole CPUs, for the processes of one cgroup */
	bool classes_final; /* the first pass is over, so no class may change */
};

/* A record as an event. The event's data may point at the payload here. */
struct parsed {
	struct event event;
	struct attr *attr;
	struct bytes counters; /* a sample's group read, if it has one */
	struct bytes aux; /* a sample's AUX data, if it has any */
	struct sample_stack stack;
	union {
		struct task_payload task;
		struct switch_payload sw;
		struct code_map map;
		struct sample_payload sample;
	} payload;
};

enum parse_result {
	PARSED_EVENT,
	PARSED_OTHER, /* the record is whole, but makes no event */
	PARSED_DAMAGED
};

/* Adds the classes of records to the source's node. Call before the first record is parsed. */
void parser_add_classes(struct parser *p);
/* Returns the class of an attr's samples, and adds it on the first call. */
struct event_class *parser_class_of(struct parser *p, struct attr *attr);
void parser_free(struct parser *p);

/* What ID_INDEX says of the descriptor that wrote a parsed record, or NULL if it has no known id.
 */
const struct attr_id *parser_id_of(const struct parser *p, const u8 *record,
				   const struct attr *attr);

/* The general case of perf_parse(). */
enum parse_result perf_parse_any(struct parser *p, const u8 *record, struct parsed *out);

/* A tracepoint's common_pid, or NO_ID where it cannot be right. */
static inline s32 kernel_tid_in(const struct attr *attr, const struct event *event)
{
	s32 tid = (s32)load32(event->data + attr->kernel_tid_at);

	return tid > 0 || (!tid && event->tid <= 0) ? tid : NO_ID;
}

/* The attr of a record that is a plain sample with nothing odd about it, or else NULL. */
static ALWAYS_INLINE struct attr *plain_attr_of(const struct parser *p, const u8 *record)
{
	const struct plain_sample *sample = (const void *)record;

	if (unlikely(record_type(record) != PERF_RECORD_SAMPLE ||
		     record_size(record) < sizeof(*sample)))
		return NULL;

	struct plain_id known = p->attrs.plain[sample->id & p->attrs.plain_mask];

	if (unlikely(known.id != sample->id || !known.attr ||
		     sample->raw_size > record_size(record) - sizeof(*sample) ||
		     sample->raw_size < known.attr->class->min_size || sample->cpu < 0 ||
		     sample->time == U64_MAX))
		return NULL;
	return known.attr;
}

/* Parses a record for which plain_attr_of() has given @attr. */
static ALWAYS_INLINE void plain_parse(struct attr *attr, const u8 *record, struct parsed *out)
{
	const struct plain_sample *sample = (const void *)record;
	struct event *event = &out->event;

	out->attr = attr;
	event->class = attr->class;
	event->time = sample->time;
	event->cpu = sample->cpu;
	event->pid = sample->pid;
	event->tid = sample->tid;
	event->ip = sample->ip;
	event->period = sample->period;
	event->data = sample->raw;
	event->size = sample->raw_size;
	event->kernel_tid = kernel_tid_in(attr, event);
}

/* Parses one of the kernel's records. The time and the ids are filled in for PARSED_OTHER too. */
static ALWAYS_INLINE enum parse_result perf_parse(struct parser *p, const u8 *record,
						  struct parsed *out)
{
	struct attr *attr = plain_attr_of(p, record);

	out->counters.size = out->aux.size = 0;
	if (unlikely(!attr))
		return perf_parse_any(p, record, out);
	plain_parse(attr, record, out);
	return PARSED_EVENT;
}
