/*
 * What a worker is doing, broadly: working for its runtime at all, waiting busily, or running a
 * task's own code.
 */
#include "model/runtime.h"

enum {
	RUNTIME = 1,
	BUSY,
	TASK
};

enum {
	RUNTIME_TRACK,
	BUSY_TRACK,
	TASK_TRACK,
};

static const struct track_spec tracks[] = {
	[RUNTIME_TRACK] = { TYPE_RUNTIME_CODE, "runtime-code", "Runtime: Runtime Code", ON_WORKERS,
			    LABELS("End", "Runtime") },
	[BUSY_TRACK] = { TYPE_BUSY_WAITING, "busy-waiting", "Runtime: Busy Waiting", ON_WORKERS,
			 LABELS("End", "", "Busy Waiting") },
	[TASK_TRACK] = { TYPE_TASK_CODE, "task-code", "Runtime: Task Code", ON_WORKERS,
			 LABELS("End", "", "", "Task") },
};

static void set(const struct step *step)
{
	if (step->thread)
		chan_set(step_track(step), &step->thread->lane, step->binding->memo);
}

static void clear(const struct step *step)
{
	if (!step_is_at_work(step))
		return;
	chan_reset(view_track(step, BUSY_TRACK), &step->thread->lane, 0);
	chan_reset(view_track(step, TASK_TRACK), &step->thread->lane, 0);
}

#define SET(index, to) set, .track = (index), .value = (to)

static const struct hook hooks[] = {
	{ ON_WORKER_IN, SET(RUNTIME_TRACK, RUNTIME) },
	{ ON_WORKER_OUT, SET(RUNTIME_TRACK, 0) },

	{ "runtime:busy_wait_enter", SET(BUSY_TRACK, BUSY) },
	{ "runtime:busy_wait_exit", SET(BUSY_TRACK, 0) },
	HIDDEN_WHILE_OUT(BUSY_TRACK),

	{ "runtime:task_start", SET(TASK_TRACK, TASK) },
	{ "runtime:*task_pause", SET(TASK_TRACK, 0) },
	{ "runtime:task_end", SET(TASK_TRACK, 0) },
	{ "runtime:from_task:*_enter", SET(TASK_TRACK, 0) },
	{ "runtime:from_task:*_exit", SET(TASK_TRACK, TASK) },
	/* The task is still to be submitted, so its creator's own code does not go on yet. */
	{ "runtime:from_task:task_create_exit", SET(TASK_TRACK, 0) },
	ABOUT_A_TASK(TASK_TRACK),

	ON_STACK_UNKNOWN(clear),
};

const struct view view_activity = {
	"whether a worker runs, waits busily, or is in a task's own code",
	HOOKS(hooks),
	TRACKS(tracks),
};
