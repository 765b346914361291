/* Thread ID: which thread a CPU is running. */
#include "views/view.h"

static struct track tid = {
	6400100, "thread-id", "Kernel Thread ID (TID)", ON_CPUS, LABELS("None"),
};

static void show_thread(const struct step *step)
{
	const struct thread *thread = step->thread;
	u64 value = thread ? thread->tid : 0;

	/* A number may be used again, here or on another node; the first to run names it. */
	if (value && !track_recall(&tid, value))
		track_label(&tid, track_memorize(&tid, value, value),
			    name_format("%s %d", thread->name ?: "thread", thread->tid));
	chan_set(&tid, &step->cpu->lane, value);
}

static const struct hook hooks[] = {
	{ ON_SWITCH, show_thread },
};

const struct view view_thread_id = {
	"thread-id",
	"the thread that each CPU runs",
	HOOKS(hooks),
	TRACKS(&tid),
};
