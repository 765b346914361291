/*
 * A thread's counters. They are sent just before the mark of a boundary, and are given its time, so
 * that each count spans exactly one stretch of a region.
 */
#include "decode/marks/parts.h"

/* Enough for the signal handlers that may come between a reading and its mark. */
#define HELD_LIMIT (4 * MARKS_COUNTERS)

struct held {
	unsigned count;
	struct held_reading {
		struct event_class *class;
		u64 increase;
	} readings[HELD_LIMIT];
};

static void describe(const struct event *event, buffer *out)
{
	const struct field *field = event->class->fields.at;

	buffer_printf(out, "%s %llu", field->name + strlen(COUNTER_FIELD),
		      field_number(field, event));
}

void readings_define(struct marks *marks, u64 id, const char *name)
{
	if (map_get(&marks->reading_classes, id))
		return;

	struct event_class *class = class_new(marks->source.node, "mark:reading", 0);

	class->describe = describe;
	class_add_field(class,
			(struct field){ intern_format(COUNTER_FIELD "%s", name), 0, sizeof(u64) });
	map_put_ptr(&marks->reading_classes, id, class);
}

static u64 key_of(const struct event *like)
{
	return like->thread ? (uintptr_t)like->thread : key_pair(like->pid, like->tid) | BIT(63);
}

void readings_hold(struct marks *marks, const struct event *like, u64 id, u64 increase)
{
	struct event_class *class = map_ptr(&marks->reading_classes, id);
	struct held *held = map_ptr(&marks->held, key_of(like));

	if (!held)
		map_put_ptr(&marks->held, key_of(like), held = NEW(struct held));
	if (class && held->count < HELD_LIMIT)
		held->readings[held->count++] = (struct held_reading){ class, increase };
	else
		marks->damaged++;
}

void readings_release(struct marks *marks, const struct event *like, struct outbox *outbox)
{
	struct held *held = map_ptr(&marks->held, key_of(like));

	if (!held)
		return;
	for (unsigned i = 0; i < held->count; i++)
		outbox_add(outbox, like, held->readings[i].class)->words[0] =
			held->readings[i].increase;
	held->count = 0;
}

void readings_free(struct marks *marks)
{
	map_free(&marks->reading_classes);
	map_free_all(&marks->held);
}
