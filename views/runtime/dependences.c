/* Dependences: an arrow from the end of a task to the start of each that waited for it. */
#include "model/runtime.h"

/* The arrows of handovers wait under the task's plain id, so these use its complement. */
static u64 successor_key(const struct step *step)
{
	return ~step_number(step, 0);
}

static void release(const struct step *step)
{
	if (step->thread)
		arrow_start(step_timeline(step),
			    runtime_add_arrow(step->thread->process->runtime, successor_key(step)),
			    &step->thread->lane, TAG_TASK_DEPENDENCE);
}

static void arrive(const struct step *step)
{
	while (step->thread && runtime_end_arrow(step, successor_key(step), &step->thread->lane))
		;
}

static const struct hook hooks[] = {
	{ "runtime:dependence_begin", release, FIELDS("id") },
	{ "runtime:dependence_end", arrive, FIELDS("id") },
	{ "runtime:task_start", arrive, FIELDS("id") },
};

const struct view view_dependences = {
	"arrows from the end of a task to those that waited for it",
	HOOKS(hooks),
};
