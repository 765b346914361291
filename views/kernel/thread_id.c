/* Thread ID: which thread a CPU is running. */
#include "model/view.h"

static const struct track_spec tid = {
	TYPE_TID, "thread-id", "Kernel Thread ID (TID)", ON_CPUS, LABELS("None"),
};

/* Keeps one bit for each id, so that thousands of threads stay in the cache. */
static bool is_new(struct track *track, u64 value)
{
	u64 seen = track_recall(track, value / 64);

	return !(seen & BIT(value % 64)) &&
	       track_memorize(track, value / 64, seen | BIT(value % 64));
}

static void show_thread(const struct step *step)
{
	const struct thread *thread = step->thread;
	u64 value = thread ? thread->tid : 0;

	/* A number may be used again, here or on another node; the first to run names it. */
	if (value && is_new(step_track(step), value))
		track_label(step_track(step), value,
			    intern_format("%s %d", thread->name ?: "thread", thread->tid));
	chan_set(step_track(step), &step->cpu->lane, value);
}

static const struct hook hooks[] = {
	{ ON_SWITCH, show_thread },
};

const struct view view_thread_id = {
	"the thread that each CPU runs",
	HOOKS(hooks),
	TRACK(tid),
};
