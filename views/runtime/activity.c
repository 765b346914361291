/* What a worker is doing, in the broad: there at all, waiting busily, or in a task's own code. */
#include "model/runtime.h"

enum {
	RUNTIME = 1,
	BUSY,
	TASK
};

static struct track runtime = {
	6400010, "runtime-code", "Runtime: Runtime Code", ON_WORKERS, LABELS("End", "Runtime"),
};
static struct track busy = {
	6400011,
	"busy-waiting",
	"Runtime: Busy Waiting",
	ON_WORKERS,
	LABELS("End", "", "Busy Waiting"),
};
static struct track task = {
	6400012, "task-code", "Runtime: Task Code", ON_WORKERS, LABELS("End", "", "", "Task"),
};

static void set(const struct step *step)
{
	if (step->thread)
		chan_set(step->binding->context, &step->thread->lane, step->binding->memo);
}

static void clear(const struct step *step)
{
	if (!step_is_at_work(step))
		return;
	chan_reset(&busy, &step->thread->lane, 0);
	chan_reset(&task, &step->thread->lane, 0);
}

#define SET(track, to) set, .context = &(track), .value = (to)

static const struct hook hooks[] = {
	{ ON_WORKER_IN, SET(runtime, RUNTIME) },
	{ ON_WORKER_OUT, SET(runtime, 0) },

	{ "runtime:busy_wait_enter", SET(busy, BUSY) },
	{ "runtime:busy_wait_exit", SET(busy, 0) },
	HIDDEN_WHILE_OUT(&busy),

	{ "runtime:task_start", SET(task, TASK) },
	{ "runtime:task_pause", SET(task, 0) },
	{ "runtime:task_end", SET(task, 0) },
	{ "runtime:from_task:*_enter", SET(task, 0) },
	{ "runtime:from_task:*_exit", SET(task, TASK) },
	/* Submitting is still to come. */
	{ "runtime:from_task:task_create_exit", SET(task, 0) },
	ABOUT_A_TASK(&task),

	ON_STACK_UNKNOWN(clear),
};

const struct view view_activity = {
	"activity",	      "whether a worker runs, waits busily, or is in a task's own code",
	HOOKS(hooks),	      TRACKS(&runtime, &busy, &task),
	.needs = "runtime:*",
};
