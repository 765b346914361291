/* The task that a worker runs: its label, where it is in the source, and its id. */
#include "model/runtime.h"

static struct track label = {
	6400013,
	"task-label",
	"Running Task Label",
	ON_WORKERS | TRACK_MAIN,
	LABELS("End"),
	.arrows = TAG_TASK_DEPENDENCE,
};
static struct track source = {
	6400014, "task-source", "Running Task Source", ON_WORKERS, LABELS("End"),
};
static struct track id = {
	6400016,
	"task-id",
	"Task ID",
	ON_WORKERS | TRACK_QUANTITY,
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
		worker->unsure && !worker->tasks.n ? &unknown : worker_task(worker);
	struct lane *lane = &step->thread->lane;

	chan_set(&label, lane, task ? value_of(&label, task->kind->label) : 0);
	chan_set(&source, lane, task ? value_of(&source, task->kind->source) : 0);
	chan_set(&id, lane, task ? task->id : 0);
}

static const struct hook hooks[] = {
	{ "runtime:task_start", show },
	{ "runtime:task_block", show },
	{ "runtime:task_unblock", show },
	{ "runtime:task_pause", show },
	{ "runtime:task_end", show },
	{ "runtime:stack_empty", show },
	ON_STACK_UNKNOWN(show),
	ABOUT_A_TASK(&label),
	ABOUT_A_TASK(&source),
	ABOUT_A_TASK(&id),
};

const struct view view_tasks = {
	"tasks",
	"the label, source and id of the running task",
	HOOKS(hooks),
	TRACKS(&label, &source, &id),
	.needs = "runtime:*",
};
