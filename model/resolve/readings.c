#include "model/resolve/readings.h"

#include "lib/formats/marks.h"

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

void readings_define(struct readings *readings, struct node *node, u64 id, const char *name)
{
	if (map_get(&readings->classes, id))
		return;

	struct event_class *class = class_new(node, "mark:reading", 0);

	class->describe = describe;
	class_add_field(class,
			(struct field){ intern_format(COUNTER_FIELD "%s", name), 0, sizeof(u64) });
	map_put_ptr(&readings->classes, id, class);
}

static u64 key_of(const struct event *like)
{
	return like->thread ? (uintptr_t)like->thread : key_pair(like->pid, like->tid) | BIT(63);
}

bool readings_hold(struct readings *readings, const struct event *like, u64 id, u64 increase)
{
	struct event_class *class = map_ptr(&readings->classes, id);
	struct held *held = map_ptr(&readings->held, key_of(like));

	if (!held)
		map_put_ptr(&readings->held, key_of(like), held = NEW(struct held));
	if (!class || held->count == HELD_LIMIT)
		return false;
	held->readings[held->count++] = (struct held_reading){ class, increase };
	return true;
}

void readings_release(struct readings *readings, const struct event *like,
		      struct event_queue *queue)
{
	struct held *held = map_ptr(&readings->held, key_of(like));

	if (!held)
		return;
	for (unsigned i = 0; i < held->count; i++)
		event_queue_add(queue, like, held->readings[i].class)->words[0] =
			held->readings[i].increase;
	held->count = 0;
}

void readings_free(struct readings *readings)
{
	map_free(&readings->classes);
	map_free_all(&readings->held);
}
