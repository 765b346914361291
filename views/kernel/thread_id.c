/* Thread ID: which thread a CPU is running. */
#include "model/hook.h"

static struct track tid = {
	6400100, "thread-id", "Kernel Thread ID (TID)", ON_CPUS, LABELS("None"),
};

/* A bit for each, so that thousands of threads stay in the cache. */
static bool is_new(u64 value)
{
	u64 seen = track_recall(&tid, value / 64);

	return !(seen & BIT(value % 64)) &&
	       track_memorize(&tid, value / 64, seen | BIT(value % 64));
}

static void show_thread(const struct step *step)
{
	const struct thread *thread = step->thread;
	u64 value = thread ? thread->tid : 0;

	/* A number may be used again, here or on another node; the first to run names it. */
	if (value && is_new(value))
		track_label(&tid, value,
			    intern_format("%s %d", thread->name ?: "thread", thread->tid));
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
