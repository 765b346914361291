#include "report/analysis/tracker/instances.h"

#include "report/analysis/tracker/booking.h"

void instances_init(struct tracked_thread *thread)
{
	thread->open[INSTANCE_REGION] =
		(struct frame_stack){ .frames = { xcalloc_apart(1, sizeof(struct frame)), 1, 1 } };
}

void instances_free(struct tracked_thread *thread)
{
	for (enum instance_kind kind = 0; kind < INSTANCE_KINDS; kind++) {
		vec_each(frame, &thread->open[kind].frames)
			map_free(&frame->ledger);
		vec_free(&thread->open[kind].frames);
	}
}

/* Opens a frame that has no name yet. */
static struct frame *push(struct frame_stack *stack, u64 now)
{
	stack->depth++;
	while (stack->frames.n <= stack->depth)
		vec_push(&stack->frames, (struct frame){ 0 });

	struct frame *frame = &stack->frames.at[stack->depth];

	*frame = (struct frame){ .begin = now, .ledger = frame->ledger };
	return frame;
}

/* The ledger of the thread's whole life is below the regions, and so gets nothing from tasks. */
static void pop(struct frame_stack *stack, enum instance_kind kind, u64 now)
{
	struct frame *frame = &stack->frames.at[stack->depth--];

	if (stack->depth || kind == INSTANCE_REGION)
		map_add_all(&frame[-1].ledger, &frame->ledger);
	frame[-1].nested_ns += now - frame->begin;
	map_clear(&frame->ledger);
}

void instances_abandon(const struct subscribers *to, struct tracked_thread *thread,
		       enum instance_kind kind, size_t depth, u64 now)
{
	for (struct frame_stack *stack = &thread->open[kind]; stack->depth > depth;
	     pop(stack, kind, now)) {
		const struct frame *frame = &stack->frames.at[stack->depth];

		if (frame->name)
			tell(to, instance_unfinished,
			     &(struct instance){ thread, kind, frame, now });
	}
}

void instances_begin(const struct subscribers *to, const struct waits *waits,
		     struct tracked_thread *thread, enum instance_kind kind,
		     const struct record *annotation)
{
	struct frame_stack *stack = &thread->open[kind];
	size_t around = annotation->to_row;

	if (around >= NESTING_LIMIT)
		return;
	book_thread(to, thread, annotation->time);
	waits_book(waits, thread, annotation->time);
	instances_abandon(to, thread, kind, around, annotation->time);
	while (stack->depth < around)
		push(stack, annotation->time);

	struct frame *frame = push(stack, annotation->time);

	frame->name = (u32)annotation->value;
	frame->source = annotation->value >> 32;
	frame->is_wait = annotation->what == ANNOTATION_WAITING_BEGIN;
	if (frame->name)
		tell(to, instance_begin, &(struct instance){ thread, kind, frame });
}

void instances_end(const struct subscribers *to, const struct waits *waits,
		   struct tracked_thread *thread, enum instance_kind kind,
		   const struct record *annotation)
{
	struct frame_stack *stack = &thread->open[kind];
	size_t around = annotation->to_row;

	if (around >= NESTING_LIMIT || stack->depth <= around)
		return;
	book_thread(to, thread, annotation->time);
	waits_book(waits, thread, annotation->time);
	instances_abandon(to, thread, kind, around + 1, annotation->time);

	const struct frame *frame = &stack->frames.at[stack->depth];

	if (frame->name)
		tell(to, instance_end, &(struct instance){ thread, kind, frame, annotation->time });
	pop(stack, kind, annotation->time);
}
