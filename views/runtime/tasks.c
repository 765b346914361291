/* The task that a worker runs: its label, where it is in the source, and its id. */
#include "model/runtime.h"

enum {
	LABEL_TRACK,
	SOURCE_TRACK,
	ID_TRACK,
};

static const struct track_spec tracks[] = {
	[LABEL_TRACK] = { TYPE_TASK_LABEL, "task-label", "Running Task Label",
			  ON_WORKERS | TRACK_MAIN, LABELS("End"), .arrows = TAG_TASK_DEPENDENCE },
	[SOURCE_TRACK] = { TYPE_TASK_SOURCE, "task-source", "Running Task Source", ON_WORKERS,
			   LABELS("End") },
	[ID_TRACK] = { TYPE_TASK_ID, "task-id", "Task ID", ON_WORKERS | TRACK_QUANTITY },
};

static u64 value_of(struct track *track, const char *text)
{
	return track_value(track, text ?: intern("Unknown"));
}

static void show(const struct step *step)
{
	if (!step_worker(step))
		return;

	static const struct task_kind no_kind;
	static const struct task unknown = { .kind = &no_kind };
	const struct worker *worker = step_worker(step);
	const struct task *task =
		worker->stack_unknown && !worker->tasks.n ? &unknown : worker_task(worker);
	struct lane *lane = &step->thread->lane;
	struct track *label = view_track(step, LABEL_TRACK),
		     *source = view_track(step, SOURCE_TRACK);

	chan_set(label, lane, task ? value_of(label, task->kind->label) : 0);
	chan_set(source, lane, task ? value_of(source, task->kind->source) : 0);
	chan_set(view_track(step, ID_TRACK), lane, task ? task->id : 0);
}

static const struct hook hooks[] = {
	{ "runtime:task_start", show },	  { "runtime:task_block", show },
	{ "runtime:task_unblock", show }, { "runtime:*task_pause", show },
	{ "runtime:task_end", show },	  { "runtime:stack_empty", show },
	ON_STACK_UNKNOWN(show),		  ABOUT_A_TASK(LABEL_TRACK),
	ABOUT_A_TASK(SOURCE_TRACK),	  ABOUT_A_TASK(ID_TRACK),
};

const struct view view_tasks = {
	"the label, source and id of the running task",
	HOOKS(hooks),
	TRACKS(tracks),
};
