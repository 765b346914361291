/* Worker thread id: which of its threads the runtime has put on a CPU. */
#include "model/runtime.h"

static const struct track_spec id = {
	TYPE_WORKER_ID, "worker-id", "Worker Thread Id (TID)", ON_WORKERS, LABELS("End"),
};

static void show_worker(const struct step *step)
{
	u32 number = step_worker(step)->number;

	if (!track_recall(step_track(step), number))
		track_label(step_track(step), track_memorize(step_track(step), number, number),
			    intern_format("thread %d", step->thread->tid));
	chan_set(step_track(step), &step->thread->lane, number);
}

static void hide_worker(const struct step *step)
{
	chan_set(step_track(step), &step->thread->lane, 0);
}

static const struct hook hooks[] = {
	{ ON_WORKER_IN, show_worker },
	{ ON_WORKER_OUT, hide_worker },
};

const struct view view_worker_id = {
	"the runtime's thread on each CPU",
	HOOKS(hooks),
	TRACK(id),
};
