/* Parses one of the kernel's records. Both passes do so for each, so the usual case is inline. */
#pragma once

#include "decode/perf/input.h"

static inline s32 kernel_tid_in(const struct attr *attr, const struct event *event)
{
	s32 tid = (s32)load32(event->data + attr->kernel_tid_at);

	return tid > 0 || (!tid && event->tid <= 0) ? tid : NO_ID;
}

/* Time and ids are filled in for PARSED_OTHER too. */
static ALWAYS_INLINE enum parse_result perf_parse(struct perf_input *in, const u8 *record,
						  struct parsed *out)
{
	const struct plain_sample *sample = (const void *)record;
	struct event *event = &out->event;

	out->counters.size = out->aux.size = 0;
	if (unlikely(record_type(record) != PERF_RECORD_SAMPLE ||
		     record_size(record) < sizeof(*sample)))
		return perf_parse_any(in, record, out);

	struct plain_id known = in->attrs.plain[sample->id & in->attrs.plain_mask];

	if (unlikely(known.id != sample->id || !known.attr ||
		     sample->raw_size > record_size(record) - sizeof(*sample) ||
		     sample->raw_size < known.attr->class->min_size || sample->cpu < 0 ||
		     sample->time == U64_MAX))
		return perf_parse_any(in, record, out);
	out->attr = known.attr;
	event->class = known.attr->class;
	event->time = sample->time;
	event->cpu = sample->cpu;
	event->pid = sample->pid;
	event->tid = sample->tid;
	event->ip = sample->ip;
	event->period = sample->period;
	event->data = sample->raw;
	event->size = sample->raw_size;
	event->kernel_tid = kernel_tid_in(known.attr, event);
	return PARSED_EVENT;
}
