#include "report/analysis/tracker/instances.h"

#include "report/analysis/tracker/booking.h"

struct untied_task {
	struct frame whole; /* of its pieces that are over, and of the pauses between them */
	const struct tracked_thread *thread; /* that it last left */
	u64 paused_at;
};

/* Takes NULL too. */
static void free_untied(struct untied_task *task)
{
	if (task)
		map_free(&task->whole.ledger);
	free(task);
}

void instances_init(struct tracked_thread *thread)
{
	thread->open[INSTANCE_REGION] =
		(struct frame_stack){ .frames = { NEW(struct frame), 1, 1 } };
}

void instances_free(struct tracked_thread *thread)
{
	for (enum instance_kind kind = 0; kind < INSTANCE_KINDS; kind++) {
		vec_each(frame, &thread->open[kind].frames) {
			map_free(&frame->ledger);
			free_untied(frame->untied);
		}
		free_untied(thread->open[kind].resuming);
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
	if (unlikely(frame->untied)) {
		free_untied(frame->untied);
		frame->untied = NULL;
	}
}

/* Returns the whole instance of a frame that is over. Call it only once for each frame. */
static const struct frame *complete(const struct frame *frame)
{
	if (likely(!frame->untied))
		return frame;

	struct frame *whole = &frame->untied->whole;

	map_add_all(&whole->ledger, &frame->ledger);
	whole->nested_ns += frame->nested_ns;
	return whole;
}

void instances_abandon(const struct subscribers *to, struct tracked_thread *thread,
		       enum instance_kind kind, size_t depth, u64 now)
{
	for (struct frame_stack *stack = &thread->open[kind]; stack->depth > depth;
	     pop(stack, kind, now)) {
		const struct frame *frame = complete(&stack->frames.at[stack->depth]);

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

	if (unlikely(stack->resuming)) {
		frame->untied = stack->resuming;
		stack->resuming = NULL;
		return;
	}
	frame->name = (u32)annotation->value;
	frame->source = annotation->value >> 32;
	frame->is_wait = annotation->what == ANNOTATION_WAITING_BEGIN;
	if (frame->name)
		tell(to, instance_begin, &(struct instance){ thread, kind, frame });
}

/* Books the frame that an annotation ends, and makes it the innermost. NULL if it is not open. */
static struct frame *reach_end(const struct subscribers *to, const struct waits *waits,
			       struct tracked_thread *thread, enum instance_kind kind,
			       const struct record *annotation)
{
	struct frame_stack *stack = &thread->open[kind];
	size_t around = annotation->to_row;

	if (around >= NESTING_LIMIT || stack->depth <= around)
		return NULL;
	book_thread(to, thread, annotation->time);
	waits_book(waits, thread, annotation->time);
	instances_abandon(to, thread, kind, around + 1, annotation->time);
	return &stack->frames.at[stack->depth];
}

void instances_end(const struct subscribers *to, const struct waits *waits,
		   struct tracked_thread *thread, enum instance_kind kind,
		   const struct record *annotation)
{
	const struct frame *frame = reach_end(to, waits, thread, kind, annotation);

	if (!frame)
		return;
	frame = complete(frame);
	if (frame->name)
		tell(to, instance_end, &(struct instance){ thread, kind, frame, annotation->time });
	pop(&thread->open[kind], kind, annotation->time);
}

/* This closes the piece's frame, so the annotation of its end, which follows, finds nothing. */
void instances_pause(const struct subscribers *to, const struct waits *waits, struct map *paused,
		     struct tracked_thread *thread, const struct record *annotation)
{
	struct frame *piece = reach_end(to, waits, thread, INSTANCE_TASK, annotation);

	if (!piece)
		return;
	if (!piece->untied) {
		piece->untied = NEW(struct untied_task);
		piece->untied->whole =
			(struct frame){ piece->name, piece->source, .begin = piece->begin };
	}
	if (complete(piece)->name) {
		piece->untied->thread = thread;
		piece->untied->paused_at = annotation->time;
		map_put_ptr(paused, annotation->value, piece->untied);
		piece->untied = NULL;
	}
	pop(&thread->open[INSTANCE_TASK], INSTANCE_TASK, annotation->time);
}

static void book_pause(struct untied_task *task, u64 now)
{
	if (now > task->paused_at)
		map_add(&task->whole.ledger, item_key(PART_QUEUED, 0), now - task->paused_at);
}

/* If the pause was not seen, the task goes on without a name, and so is not counted. */
void instances_resume(struct map *paused, struct tracked_thread *thread,
		      const struct record *annotation)
{
	struct frame_stack *stack = &thread->open[INSTANCE_TASK];
	struct untied_task *task = map_ptr(paused, annotation->value);

	if (task) {
		map_remove(paused, annotation->value);
		book_pause(task, annotation->time);
	}
	free_untied(stack->resuming);
	stack->resuming = task ?: NEW(struct untied_task);
}

void instances_abandon_paused(const struct subscribers *to, const struct map *paused, u64 now)
{
	map_each(slot, paused) {
		struct untied_task *task = slot->ptr;

		book_pause(task, now);
		tell(to, instance_unfinished,
		     &(struct instance){ task->thread, INSTANCE_TASK, &task->whole, now });
	}
}

void instances_free_paused(struct map *paused)
{
	map_each(slot, paused)
		free_untied(slot->ptr);
	map_free(paused);
}
