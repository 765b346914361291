/* The one shape in which every source hands over what happened. */
#pragma once

#include "lib/bytes.h"
#include "lib/formats/needs.h"
#include "lib/mem.h"
#include "lib/symbols/recorded.h"

struct binding;
struct event;
struct mark_reader;
struct node;
struct thread;

enum field_kind {
	FIELD_NUMBER,
	FIELD_CHARS, /* an array */
	FIELD_LOCATOR, /* 16 bits of offset from the payload's start, then 16 of size */
	FIELD_RELATIVE_LOCATOR, /* the same, from the field's end */
};

/* The name of one value, or of one bit, of a field. */
struct meaning {
	u64 value;
	const char *name;
};

struct field {
	const char *name;
	u32 offset, size;
	enum field_kind kind;
	bool is_signed;
	VEC(struct meaning) meanings;
};

enum class_flags {
	CLASS_SILENT = 1 << 0, /* bookkeeping, which --text leaves out */
	CLASS_SETUP = 1 << 1, /* does not start the timeline */
	CLASS_ON_CPU = 1 << 2, /* its thread is the one running on its CPU */
	CLASS_EVERY_THREAD = 1 << 3, /* recorded whoever runs, not only for some processes */
	CLASS_EVERY_CPU = 1 << 4, /* where it names no CPU, it is about all of them */
	CLASS_LOCATED = 1 << 5, /* has an instruction address */
	CLASS_SAMPLE = 1 << 6, /* comes from a counter's overflow */
	CLASS_MODEL_EVENT = 1 << 7, /* raised by the model; no pattern matches it */
	CLASS_COMPLAINED = 1 << 8, /* a warning has said why it is not drawn */
	CLASS_STACKED = 1 << 9, /* has a call stack */
	CLASS_HOOKED = 1 << 10, /* some hook is bound to it */
};

struct event_class {
	const char *name;
	const char *role; /* a second name, by which hooks may know it; or NULL */
	struct node *node;
	unsigned flags;
	VEC(struct field) fields;
	u32 min_size; /* the size that holds every field; sources pass on no shorter payload */
	bool occurs; /* known to have events */
	/* Appends the text that follows the event's name. May be NULL. */
	void (*describe)(const struct event *event, buffer *out);
	void *source; /* for describe() */
	struct mark_reader *mark_reader; /* if its events may carry the words of marks */

	const struct scan_hook *thread_scan;
	const struct field *scan_fields[4];
	/* What to call in each pass, in order, up to a binding without a function. */
	struct binding *first_pass; /* NULL if there is nothing */
	struct binding *bindings;
};

/* Begins the name of a field that holds a counter's increase. */
#define COUNTER_FIELD "counter."

/* In a tracepoint's common_flags: the CPU is serving a hard or a soft interrupt. */
#define IN_SOFT_IRQ 0x10
#define IN_INTERRUPT (0x08 | IN_SOFT_IRQ)

#define NO_ID (-1)

/* What a source has left open in an event, for model/resolve/ to work out when its time comes. */
enum unresolved {
	UNRESOLVED_THREAD = 1 << 0, /* the thread running on its CPU, if known, overrides its ids */
	UNRESOLVED_PID = 1 << 1, /* it has only a tid */
	UNRESOLVED_PTWRITE = 1 << 2, /* its payload may be one word of a mark */
	UNRESOLVED_MARK = 1 << 3, /* its data is all the words of a mark */
};

struct event {
	u64 time; /* ns */
	struct event_class *class;
	const u8 *data;
	u32 size;
	s32 cpu, pid, tid; /* as the recorder saw them, or NO_ID */
	s32 kernel_tid; /* as tracepoint fields have it, outside any PID namespace, or NO_ID */
	bool silent;
	u8 unresolved; /* enum unresolved; 0 in every event that a hook sees */
	u64 ip;
	u64 period; /* of one of perf's samples: how many occurrences it stands for */
	const struct sample_stack *stack; /* valid only if its class is CLASS_STACKED */
	struct thread
		*thread; /* set where the ids alone would not find the right thread; else NULL */
	s64 skew; /* add it to the time, which is the node's, for the input's own clock */
};

/* A new class of @node, which owns it. */
struct event_class *class_new(struct node *node, const char *name, unsigned flags);
struct field *class_add_field(struct event_class *class, struct field field);

/* Whether its name or its role fits a shell pattern. */
bool class_fits(const struct event_class *class, const char *pattern);
const struct field *class_field(const struct event_class *class, const char *name);
/*
 * Looks up the fields with these names, up to @count or a NULL. Returns the first name that is
 * missing, or NULL. A name that ends in "?" may be missing.
 */
const char *class_bind(const struct event_class *class, const char *const *names, size_t count,
		       const struct field **fields);
void class_free(struct event_class *class);

static inline s64 field_number(const struct field *f, const struct event *event)
{
	const u8 *p = event->data + f->offset;

	if (f->size == 4)
		return f->is_signed ? (s32)load32(p) : (s64)load32(p);
	if (f->size == 8)
		return (s64)load64(p);
	if (f->size == 2)
		return f->is_signed ? (int16_t)load16(p) : load16(p);
	if (f->size == 1)
		return f->is_signed ? (int8_t)*p : *p;
	return 0;
}

/* The bytes of a string field. They may lack a NUL. */
struct bytes field_bytes(const struct field *f, const struct event *event);
/* The same, interned. */
const char *field_name(const struct field *f, const struct event *event);
/* What the field's format calls a value, or NULL. */
const char *field_meaning(const struct field *f, u64 value);

/* A describe() that gives each field as name=value. */
void describe_fields(const struct event *event, buffer *out);

/*
 * Events that no tracer defines, and their payloads.
 */

/* "task:fork", "task:exit", "task:name" and "task:exec" are about the event's own pid and tid. */
struct task_payload {
	s32 parent_pid, parent_tid; /* fork */
	const char *name; /* name, exec */
};

/* "task:switch": the event's thread enters or leaves its CPU. */
struct switch_payload {
	bool out, preempted;
	s32 other_pid, other_tid; /* who follows it out, or NO_ID */
};

/* "task:map" has a struct code_map, which is about the event's process. */

enum loss_kind {
	LOSS_RECORDS = 1,
	LOSS_OVERFLOW,
	LOSS_TRUNCATED,
	LOSS_UNSAMPLED,
	LOSS_BAD_DATA,
	LOSS_PROGRAM, /* what the program or its runtime wrote itself */
	LOSS_PAUSED, /* on purpose: no fault, but a gap in everything */
	LOSS_KINDS,
};

extern const char *const loss_names[LOSS_KINDS];

/* "lost" opens a gap on its CPU, and "resumed" closes it. */
struct loss_payload {
	enum loss_kind kind;
	u64 records; /* if they were counted */
	bool is_ending; /* the node's recording is over, while the trace goes on */
};

struct loss_classes {
	struct event_class *lost, *resumed;
};

struct loss_classes loss_classes_new(struct node *node);

/* An event about every CPU, whose class and time the caller sets. @what must outlive it. */
static inline struct event loss_event(const struct loss_payload *what)
{
	return (struct event){ .data = (const u8 *)what,
			       .size = sizeof(*what),
			       .cpu = NO_ID,
			       .pid = NO_ID,
			       .tid = NO_ID,
			       .kernel_tid = NO_ID };
}
