/* Worker thread id: which of its threads the runtime has put on a CPU. */
#include "model/runtime.h"

static struct track id = {
	6400015, "worker-id", "Worker Thread Id (TID)", ON_WORKERS, LABELS("End"),
};

static void come(const struct step *step)
{
	u32 number = step_worker(step)->number;

	if (!track_recall(&id, number))
		track_label(&id, track_memorize(&id, number, number),
			    intern_format("thread %d", step->thread->tid));
	chan_set(&id, &step->thread->lane, number);
}

static void go(const struct step *step)
{
	chan_set(&id, &step->thread->lane, 0);
}

static const struct hook hooks[] = {
	{ ON_WORKER_IN, come },
	{ ON_WORKER_OUT, go },
};

const struct view view_worker_id = {
	"worker-id",	      "the runtime's thread on each CPU", HOOKS(hooks), TRACKS(&id),
	.needs = "runtime:*",
};
