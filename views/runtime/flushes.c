/* Buffer flushes: when the runtime stops to write its own trace. */
#include "model/view.h"

static const struct track_spec flushes = {
	TYPE_FLUSH,
	"flushes",
	"Nanos6 CTF buffers writes to disk",
	ON_CPUS | ON_THREADS,
	LABELS("End", "flush"),
};

/*
 * A flush may come while no worker is on the CPU, so the CPU's row does not follow a thread here.
 */
static void show(const struct step *step)
{
	if (step->cpu && step->event->cpu >= 0)
		chan_set(step_track(step), &step->cpu->lane, step->binding->memo);
	if (step->thread)
		chan_set(step_track(step), &step->thread->lane, step->binding->memo);
}

static const struct hook hooks[] = {
	{ "tracer:flush_enter", show, .value = 1 },
	{ "tracer:flush_exit", show, .value = 0 },
};

const struct view view_flushes = {
	"when the runtime writes its trace to disk",
	HOOKS(hooks),
	TRACK(flushes),
};
