#include "model/fibers.h"

#include "model/marks.h"
#include "model/rows.h"

static void add_idle(struct fiber *fiber)
{
	fiber->siblings->n_idle++;
	if (!fiber->is_known)
		vec_push(&fiber->siblings->known, fiber);
	fiber->is_known = true;
}

void fiber_add(struct mark_name *name, struct process *process)
{
	if (name->fiber && fiber_of(name, process)->process == process)
		return;

	struct process_fibers *siblings = fibers_in(process);
	struct fiber *fiber = NEW(struct fiber);

	if (!siblings)
		map_put_ptr(&process->node->marks.fibers_by_process, (uintptr_t)process,
			    siblings = NEW(struct process_fibers));
	*fiber = (struct fiber){ name->text, process, siblings };
	add_idle(fiber);
	vec_push(&process->node->marks.fibers, fiber);
	if (name->fiber)
		map_put_ptr(&name->other_fibers, (uintptr_t)process, fiber);
	else
		name->fiber = fiber;
}

struct fiber *fiber_of(const struct mark_name *name, const struct process *process)
{
	if (!name)
		return NULL;
	return map_ptr(&name->other_fibers, (uintptr_t)process) ?: name->fiber;
}

void fiber_enter(struct fiber *fiber, struct thread *thread)
{
	fiber->siblings->n_idle--;
	fiber->thread = thread;
	thread->fiber = fiber;
}

void fiber_leave(struct fiber *fiber)
{
	fiber->thread->fiber = NULL;
	fiber->thread = NULL;
	add_idle(fiber);
}

static int by_order(const void *a, const void *b)
{
	return COMPARE((*(struct fiber *const *)a)->order, (*(struct fiber *const *)b)->order);
}

void fibers_begin_loss(struct process_fibers *fibers)
{
	size_t kept = 0;

	vec_each(fiber, &fibers->known) {
		(*fiber)->is_known = false;
		if (!(*fiber)->thread)
			fibers->known.at[kept++] = *fiber;
	}
	fibers->known.n = kept;
	vec_sort(&fibers->known, by_order);
}

void fibers_end_loss(struct process_fibers *fibers)
{
	vec_each(fiber, &fibers->known)
		fiber_yield_row(*fiber);
	fibers->known.n = 0;
}

static bool has_values(const struct track *track)
{
	return (track->spec.flags & ON_THREADS) && !(track->spec.flags & TRACK_POINTS);
}

static bool has_open_region(const struct timeline *timeline, const struct lane *lane)
{
	vec_each(track, &timeline->tracks)
		if (has_values(*track) && chan_depth(*track, lane))
			return true;
	return false;
}

/* Its counters go with a fiber, and so does the "Unknown" that a gap has left under its regions. */
static void move_to(struct timeline *timeline, struct fiber *fiber, struct lane *to)
{
	vec_each(track, &timeline->tracks) {
		u64 value = has_values(*track) ? chan_get(*track, fiber->lane) : 0;

		if (!value)
			continue;
		chan_set(*track, fiber->lane, 0);
		chan_set(*track, to, value);
	}
	to->losses = fiber->lane->losses;
	fiber->lane = to;
}

void fiber_take_row(struct fiber *fiber)
{
	struct node *node = fiber->process->node;
	struct timeline *timeline = &node->model->timeline;
	struct node_marks *marks = &node->marks;

	if (likely(fiber->lane->row) || !marks->has_folded_fibers)
		return;
	/* The summary could not count a region that began on no row. */
	if (marks->free_lanes.n && !has_open_region(timeline, fiber->lane)) {
		move_to(timeline, fiber, marks->free_lanes.at[--marks->free_lanes.n]);
	} else if (!fiber->turned_away) {
		fiber->turned_away = true;
		marks->fibers_turned_away++;
		node->model->rowless++;
	}
}

void fiber_yield_row(struct fiber *fiber)
{
	struct node *node = fiber->process->node;
	struct timeline *timeline = &node->model->timeline;
	struct lane *shared = fiber->lane;

	if (likely(shared == fiber->own) || has_open_region(timeline, shared))
		return;
	move_to(timeline, fiber, fiber->own);
	lane_set_state(timeline, shared, STATE_NOT_ALIVE);
	vec_push(&node->marks.free_lanes, shared);
}

void fibers_free_all(struct node *node)
{
	vec_each(fiber, &node->marks.fibers)
		free(*fiber);
	vec_free(&node->marks.fibers);
	map_each(slot, &node->marks.fibers_by_process)
		vec_free(&((struct process_fibers *)slot->ptr)->known);
	map_free_all(&node->marks.fibers_by_process);
	vec_free(&node->marks.free_lanes);
}
