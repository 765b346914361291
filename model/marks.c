#include "model/marks.h"

#include "lib/diag.h"
#include "model/dispatch.h"

struct mark_name *mark_name_new(struct node *node, const char *text, const char *detail)
{
	struct mark_name *name = NEW(struct mark_name);

	*name = (struct mark_name){ text, detail };
	vec_push(&node->marks.names, name);
	return name;
}

void mark_names_free(struct node *node)
{
	vec_each(name, &node->marks.names) {
		map_free(&(*name)->colors);
		map_free(&(*name)->other_fibers);
		free(*name);
	}
	vec_free(&node->marks.names);
	fibers_free_all(node);
	vec_free(&node->marks.channels);
	vec_free(&node->marks.counters);
	vec_free(&node->marks.alive);
}

struct track *marks_track(const struct step *step, struct type_range types, struct track_spec spec)
{
	struct timeline *timeline = step_timeline(step);

	spec.type = types.first;
	vec_each(each, &timeline->tracks) {
		const struct track_spec *other = &(*each)->spec;

		if (!type_in_range(other->type, types))
			continue;
		/* The last track of the range takes all that find no room. */
		if ((other->title == spec.title && other->decimals == spec.decimals) ||
		    spec.type++ == types.last)
			return *each;
	}
	if (spec.type == types.last) {
		diag_warn("%s and all that follow share one view, past the limit of %u", spec.title,
			  types.last - types.first);
		spec.title = intern("Others");
	}
	return timeline_add_track(timeline, spec);
}

static void leave_fiber(struct node *node, struct thread *thread)
{
	if (!thread || !thread->fiber)
		return;

	struct fiber *fiber = thread->fiber;

	lane_set_state(&node->model->timeline, fiber->lane, STATE_BLOCKED);
	fiber_leave(fiber);
	dispatch_model_event(node, MODEL_FIBER, thread->cpu, thread);
	fiber_yield_row(fiber);
}

void marks_each_lost(const struct step *step,
		     void (*forget)(const struct step *step, struct lane *lane))
{
	const struct process_fibers *fibers = fibers_in(step->thread->process);

	forget(step, &step->thread->lane);
	if (fibers)
		vec_each(fiber, &fibers->known)
			forget(step, (*fiber)->lane);
}

static void count_loss(const struct step *step, struct lane *lane)
{
	lane->losses++;
	if (lane != &step->thread->lane)
		lane_set_state(step_timeline(step), lane, STATE_UNKNOWN);
}

/* Forgets @thread's regions and counters, and those of its process's idle fibers. */
static void lose_marks(struct node *node, struct thread *thread)
{
	struct process_fibers *fibers = fibers_in(thread->process);

	leave_fiber(node, thread);
	if (fibers) {
		thread->fiber_unknown |= fibers->n_idle > 0;
		fibers_begin_loss(fibers);
	}
	thread->process->lane.losses++;
	marks_each_lost(&(struct step){ .node = node, .thread = thread }, count_loss);
	dispatch_model_event(node, MODEL_MARKS_LOST, thread->cpu, thread);
	if (fibers)
		fibers_end_loss(fibers);
}

static void switch_fiber(const struct step *step)
{
	struct thread *thread = step->thread;

	if (!thread)
		return;

	struct fiber *fiber = fiber_of(step_mark(step)->name, thread->process);

	/* Marks in a gap, and those that went to the thread's row since, may be any fiber's. */
	if (thread->fiber_unknown || marks_go_unseen(step->node, thread)) {
		lose_marks(step->node, thread);
		thread->fiber_unknown = false;
	}
	if (thread->fiber == fiber)
		return;
	leave_fiber(step->node, thread);
	if (!fiber)
		return;
	leave_fiber(step->node, fiber->thread);
	fiber_take_row(fiber);
	fiber_enter(fiber, thread);
	lane_set_state(step_timeline(step), fiber->lane, STATE_RUNNING);
	dispatch_model_event(step->node, MODEL_FIBER, step->cpu, thread);
}

static void end_thread(const struct step *step)
{
	leave_fiber(step->node, step->thread);
}

void marks_add_thread(struct node *node, struct thread *thread)
{
	thread->may_mark = true;
	if (!thread->idle)
		vec_push(&node->marks.alive, thread);
}

static int by_index(const void *a, const void *b)
{
	return COMPARE((*(struct thread *const *)a)->index, (*(struct thread *const *)b)->index);
}

/* Takes the threads that have ended out of the list, and puts the rest in the order of the node's.
 */
static void list_alive(struct node *node)
{
	struct thread **alive = node->marks.alive.at;
	bool is_sorted = true;
	size_t kept = 0;

	vec_each(each, &node->marks.alive) {
		struct thread *thread = *each;

		thread->may_mark = thread->state != STATE_NOT_ALIVE;
		if (!thread->may_mark)
			continue;
		is_sorted &= !kept || alive[kept - 1]->index < thread->index;
		alive[kept++] = thread;
	}
	node->marks.alive.n = kept;
	if (!is_sorted)
		vec_sort(&node->marks.alive, by_index);
}

/* A thread that does not exist yet has missed nothing. */
static void lose_all(const struct step *step)
{
	list_alive(step->node);
	vec_each(each, &step->node->marks.alive)
		if (thread_in_program(*each))
			lose_marks(step->node, node_touch(step->node, *each));
}

/*
 * A pause's events come once for each CPU. Its end counts too, since a thread that is born in a
 * pause may make marks in it.
 */
static void lose_in_pause(const struct step *step)
{
	if (step_payload(step, struct loss_payload)->kind == LOSS_PAUSED &&
	    step->cpu == *vec_last(&step->node->cpus))
		lose_all(step);
}

static void lose_in_pt(struct node *node, struct thread *thread)
{
	if (thread && thread->process->marks_in_pt && thread->state != STATE_NOT_ALIVE)
		lose_marks(node, thread);
}

/*
 * If the event has no thread, the marks may be those of any thread that is not seen on another CPU.
 * In a gap of the kernel's records, those threads have lost their marks already.
 */
static void lose_own(const struct step *step)
{
	if (step->thread) {
		/* Only the program's threads are suspected of marks of which none is left. */
		if (!thread_in_program(step->thread) && step->thread->marks_from == U64_MAX)
			return;
		step->node->marks.cut_threads += marks_were_written_over(step);
		lose_marks(step->node, step->thread);
		return;
	}
	if (step->cpu && step->cpu->gaps[LOSS_RECORDS])
		return;
	list_alive(step->node);
	vec_each(thread, &step->node->marks.alive)
		if (!(*thread)->cpu || (*thread)->cpu == step->cpu)
			lose_in_pt(step->node, *thread);
}

/* Without its switches, there is no telling whose a CPU's marks are. */
static void lose_unseen(const struct step *step)
{
	lose_in_pt(step->node, step->thread);
}

static void lose_running(const struct step *step)
{
	const u32 *gaps = step->cpu->gaps;

	if (gaps[LOSS_OVERFLOW] || gaps[LOSS_TRUNCATED] || gaps[LOSS_UNSAMPLED] ||
	    gaps[LOSS_BAD_DATA])
		lose_in_pt(step->node, step->cpu->current);
}

static const struct hook hooks[] = {
	{ "mark:fiber", switch_fiber },
	{ "task:exit", end_thread, .if_recorded = "mark:fiber" },
	{ "task:exec", end_thread, .if_recorded = "mark:fiber" },
	{ "mark:lost", lose_own },
	{ MARKS_BEGIN_LATE, lose_all },
	{ "lost", lose_in_pause, .if_recorded = "mark:begin" },
	{ "resumed", lose_in_pause, .if_recorded = "mark:begin" },
	{ "lost", lose_running, .if_recorded = MARKS_IN_PT },
	{ ON_SWITCH, lose_running, .if_recorded = MARKS_IN_PT },
	{ ON_FORGET, lose_unseen, .if_recorded = MARKS_IN_PT },
};

const struct view model_marks = { HOOKS(hooks) };
