#include "decode/perf/parse.h"

#include "lib/intern.h"
#include "model/space.h"
#include "model/thread_scan.h"

#define WORD sizeof(u64)

static struct event_class *add_class(struct parser *p, const char *name, unsigned flags)
{
	struct event_class *class = class_new(p->source->node, name, flags);

	thread_scan_prepare(class);
	return class;
}

void parser_add_classes(struct parser *p)
{
	const unsigned setup = CLASS_SILENT | CLASS_SETUP;

	p->classes.fork = add_class(p, "task:fork", setup);
	p->classes.exit = add_class(p, "task:exit", setup);
	p->classes.name = add_class(p, "task:name", setup);
	p->classes.exec = add_class(p, "task:exec", setup);
	p->classes.map = add_class(p, "task:map", setup);
	p->classes.pt_start = add_class(p, "task:pt_start", setup);
	p->classes.sw = add_class(p, "task:switch", CLASS_SILENT);
	p->classes.loss = loss_classes_new(p->source->node);
}

/* The class of the samples that `perf inject` makes of PT. */
static struct event_class *synthetic_class(struct parser *p, const struct attr *attr)
{
	u64 kind = attr->perf.config;

	if (kind >= PT_PAYLOAD_KINDS)
		return add_class(p, attr->name ?: "psb", CLASS_SILENT | CLASS_SETUP);
	if (!p->payloads[kind])
		p->payloads[kind] = payload_class_new(p->source->node, kind);
	return p->payloads[kind];
}

/* Whether a tracepoint is recorded without stacks too, as pt-record does with wake-ups. */
static bool only_adds_stacks(const struct attrs *attrs, const struct attr *attr)
{
	vec_each(other, &attrs->all)
		if ((*other)->perf.type == PERF_TYPE_TRACEPOINT &&
		    (*other)->perf.config == attr->perf.config && !attr_has_stacks(&(*other)->perf))
			return true;
	return false;
}

static struct event_class *tracepoint_class(struct parser *p, const struct attr *attr,
					    const char *name, unsigned flags)
{
	if (!formats_name(p->formats, attr->perf.config))
		fallback_formats_add(&p->fallback, p->formats, p->source->name);
	name = formats_name(p->formats, attr->perf.config) ?: name;
	/* Under another name, the scheduler's model does not take the event twice. */
	if ((flags & CLASS_STACKED) && skip_prefix(name, "sched:") &&
	    only_adds_stacks(&p->attrs, attr))
		name = intern_format("%s" STACKS_SUFFIX, name);
	return class_new(p->source->node, name, flags);
}

static struct event_class *counter_class(struct parser *p, const struct attr *attr,
					 const char *name, unsigned flags)
{
	struct event_class *class =
		class_new(p->source->node, name,
			  flags | CLASS_SAMPLE | (attr->sample.ip ? CLASS_LOCATED : 0));

	class_add_field(class, (struct field){ "period", 0, WORD });
	class_add_field(class, (struct field){ "ip", WORD, WORD });
	return class;
}

struct event_class *parser_class_of(struct parser *p, struct attr *attr)
{
	if (attr->class)
		return attr->class;

	const unsigned flags = CLASS_ON_CPU | (p->per_task ? 0 : CLASS_EVERY_THREAD) |
			       (attr_has_stacks(&attr->perf) ? CLASS_STACKED : 0);
	const char *name = attr->name ?: attr_default_name(attr);

	if (attr->perf.type == ATTR_TYPE_SYNTH)
		attr->class = synthetic_class(p, attr);
	else if (attr->perf.type == PERF_TYPE_TRACEPOINT)
		attr->class = tracepoint_class(p, attr, name, flags);
	else
		attr->class = counter_class(p, attr, name, flags);
	return attr->class;
}

/* Only a tracepoint that has samples needs its format parsed. */
static void prepare_attr(struct parser *p, struct attr *attr)
{
	struct event_class *class = parser_class_of(p, attr);

	attr->prepared = true;
	if (attr->perf.type == PERF_TYPE_TRACEPOINT && (attr->perf.sample_type & PERF_SAMPLE_RAW) &&
	    !formats_apply(p->formats, attr->perf.config, class)) {
		class->flags |= CLASS_COMPLAINED;
		attr->formatless = true;
		p->formatless = p->formatless ?: class->name;
		p->source->damaged = true;
	}

	const struct field *pid = class_field(class, "common_pid");

	attr->kernel_tid_at = pid && pid->size == sizeof(s32) ? pid->offset : 0;
	attr->is_plain = attr->perf.sample_type == PLAIN_SAMPLE && attr->kernel_tid_at &&
			 !(class->flags & CLASS_SAMPLE);
	thread_scan_prepare(class);
}

/* Returns the attr of the id at @id_at, or NULL, and sets the event's CPU to that of the id. */
static inline struct attr *attr_of(struct parser *p, const u8 *id_at, struct event *event)
{
	u64 number = id_at ? load64(id_at) : 0;
	const struct attr_id *id = map_ptr(&p->attrs.by_id, number);

	event->cpu = id ? id->cpu : NO_ID;
	if (id)
		return id->attr;
	/* The records that perf itself writes have id 0. */
	return !number || p->attrs.all.n == 1 ? p->attrs.all.at[0] : NULL;
}

static inline void read_ids(struct event *event, const u8 *tid, const u8 *time, const u8 *cpu)
{
	event->pid = tid ? (s32)load32(tid) : NO_ID;
	event->tid = tid ? (s32)load32(tid + sizeof(u32)) : NO_ID;
	event->time = time && load64(time) != U64_MAX ? load64(time) : 0;
	if (cpu)
		event->cpu = MAX((s32)load32(cpu), NO_ID);
	event->kernel_tid = NO_ID;
}

#define AT(offset) ((offset) ? record + (offset) : NULL)

static enum parse_result parse_sample(struct parser *p, const u8 *record, struct parsed *out)
{
	struct event *event = &out->event;
	/* All events of a file keep their id in the same place, so any attr can say where. */
	u32 size = record_size(record), id_at = p->attrs.all.at[0]->sample.id;
	struct attr *attr = size >= id_at + WORD ? attr_of(p, AT(id_at), event) : NULL;

	if (unlikely(!attr || size < attr->sample.size))
		return PARSED_DAMAGED;
	if (unlikely(!attr->prepared)) {
		/* The first pass skipped this sample, which came before its attr. */
		if (p->classes_final)
			return PARSED_DAMAGED;
		prepare_attr(p, attr);
	}

	if (attr->is_plain && id_at == offsetof(struct plain_sample, id))
		p->attrs.plain[load64(record + id_at) & p->attrs.plain_mask] =
			(struct plain_id){ load64(record + id_at), attr };

	const struct places *at = &attr->sample;
	struct sample_tail tail;
	bool is_whole =
		sample_tail_read(&tail, &attr->perf, bytes_at(record + at->size, size - at->size));
	struct bytes raw = tail.raw;

	out->attr = attr;
	event->class = attr->class;
	event->ip = at->ip ? load64(record + at->ip) : 0;
	read_ids(event, AT(at->tid), AT(at->time), AT(at->cpu));
	out->counters = tail.counters;
	out->aux = tail.aux;
	out->stack = tail.stack;
	event->stack = &out->stack;
	if (at->period)
		event->period = load64(record + at->period);
	else
		event->period = attr->perf.freq ? 1 : attr->perf.sample_period;
	if (event->class->flags & CLASS_SAMPLE) {
		out->payload.sample = (struct sample_payload){ event->period, event->ip };
		raw = bytes_at(&out->payload, sizeof(out->payload.sample));
	}
	if (unlikely(!is_whole || raw.size < event->class->min_size))
		return PARSED_DAMAGED;
	event->data = raw.at ?: record;
	event->size = raw.size;
	if (attr->kernel_tid_at)
		event->kernel_tid = kernel_tid_in(attr, event);
	return PARSED_EVENT;
}

static const char *rest_as_name(struct bytes *body)
{
	return body->size ? intern_n(body->at, body->size) : intern("");
}

static void take_task(struct event *event, struct bytes *body)
{
	event->pid = (s32)take32(body);
	event->tid = (s32)take32(body);
}

static struct event_class *parse_map(struct parser *p, const u8 *record, struct bytes *body,
				     struct parsed *out)
{
	take_task(&out->event, body);
	if (!record_maps_code(record))
		return NULL;
	out->payload.map = code_map_take(record, body);
	if (out->event.pid > 0)
		return p->classes.map;
	if (out->event.pid == NO_ID && !p->classes_final)
		objects_note_kernel(node_objects(p->source->node), &out->payload.map);
	return NULL;
}

static struct event_class *parse_task(struct parser *p, const u8 *record, struct bytes *body,
				      struct parsed *out)
{
	struct event *event = &out->event;

	event->pid = (s32)take32(body);
	out->payload.task.parent_pid = (s32)take32(body);
	event->tid = (s32)take32(body);
	out->payload.task.parent_tid = (s32)take32(body);
	if (!out->attr->trailer.time)
		event->time = take64(body);
	return record_type(record) == PERF_RECORD_FORK ? p->classes.fork : p->classes.exit;
}

static struct event_class *parse_switch(struct parser *p, const u8 *record, struct bytes *body,
					struct parsed *out)
{
	struct switch_payload *sw = &out->payload.sw;

	*sw = (struct switch_payload){
		.out = record_misc(record) & PERF_RECORD_MISC_SWITCH_OUT,
		.preempted = record_misc(record) & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
		.other_pid = NO_ID,
		.other_tid = NO_ID,
	};
	if (record_type(record) == PERF_RECORD_SWITCH_CPU_WIDE && !p->in_cgroup) {
		if (!p->classes_final)
			p->classes.sw->flags |= CLASS_EVERY_THREAD;
		sw->other_pid = (s32)take32(body);
		sw->other_tid = (s32)take32(body);
	}
	return p->classes.sw;
}

static struct event_class *parse_body(struct parser *p, const u8 *record, struct bytes *body,
				      struct parsed *out)
{
	switch (record_type(record)) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return parse_map(p, record, body, out);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return parse_task(p, record, body, out);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return parse_switch(p, record, body, out);
	case PERF_RECORD_COMM:
		take_task(&out->event, body);
		out->payload.task.name = rest_as_name(body);
		return record_misc(record) & PERF_RECORD_MISC_COMM_EXEC ? p->classes.exec
									: p->classes.name;
	case PERF_RECORD_ITRACE_START:
		take_task(&out->event, body);
		return p->classes.pt_start;
	default:
		return NULL;
	}
}

#define BACK(offset) ((offset) ? end - (offset) : NULL)

static enum parse_result parse_other(struct parser *p, const u8 *record, struct parsed *out)
{
	struct event *event = &out->event;
	struct bytes body = record_body(record);
	const u8 *end = body.at + body.size;
	u32 id_at = p->attrs.all.at[0]->trailer.id;

	out->attr = body.size >= id_at ? attr_of(p, BACK(id_at), event) : NULL;
	if (!out->attr || body.size < out->attr->trailer.size)
		return PARSED_DAMAGED;

	const struct places *at = &out->attr->trailer;

	read_ids(event, BACK(at->tid), BACK(at->time), BACK(at->cpu));
	body.size -= at->size;
	event->ip = 0;
	event->data = (const u8 *)&out->payload;
	event->size = sizeof(out->payload);
	event->class = parse_body(p, record, &body, out);
	if (body.overrun)
		return PARSED_DAMAGED;
	return event->class ? PARSED_EVENT : PARSED_OTHER;
}

enum parse_result perf_parse_any(struct parser *p, const u8 *record, struct parsed *out)
{
	if (likely(record_type(record) == PERF_RECORD_SAMPLE))
		return parse_sample(p, record, out);
	return parse_other(p, record, out);
}

const struct attr_id *parser_id_of(const struct parser *p, const u8 *record,
				   const struct attr *attr)
{
	const u8 *end = record + record_size(record);
	const u8 *at = record_type(record) == PERF_RECORD_SAMPLE ? AT(attr->sample.id)
								 : BACK(attr->trailer.id);

	return at ? map_ptr(&p->attrs.by_id, load64(at)) : NULL;
}

void parser_free(struct parser *p)
{
	formats_free(p->formats);
	fallback_formats_free(&p->fallback);
	attrs_free(&p->attrs);
}
