/* Handovers: an arrow from the worker that serves a task to the one that gets it. */
#include "model/runtime.h"

static const struct lane *place(const struct step *step)
{
	return step_worker(step)->cpu ? &step_worker(step)->cpu->lane : &step->thread->lane;
}

/*
 * A loop is handed to several workers under one id. All of its arrows start at the latest handover.
 */
static void assign(const struct step *step)
{
	if (!step->thread)
		return;

	struct runtime *runtime = step->thread->process->runtime;

	runtime_add_arrow(runtime, step_number(step, 0));
	vec_each(arrow, (arrow_list *)map_ptr(&runtime->arrows, step_number(step, 0)))
		arrow_start(step_timeline(step), arrow, place(step), TAG_HANDOVER);
}

static void receive(const struct step *step)
{
	u64 id = step_number(step, 0);

	if (step->thread && id && !runtime_end_arrow(step, id, place(step)))
		runtime_fault(step, FAULT_UNKNOWN_TASK);
}

static const struct hook hooks[] = {
	{ "runtime:scheduler_lock_assign", assign, FIELDS("id") },
	{ "runtime:scheduler_lock_client", receive, FIELDS("id") },
};

const struct view view_handovers = {
	"arrows from the worker that serves a task to the one that gets it",
	HOOKS(hooks),
};
