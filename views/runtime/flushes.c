/* Buffer flushes: when the runtime stops to write its own trace. */
#include "model/hook.h"

static struct track flushes = {
	6400009,
	"flushes",
	"Nanos6 CTF buffers writes to disk",
	ON_CPUS | ON_THREADS,
	LABELS("End", "flush"),
};

/* It may be between two workers. */
static void show(const struct step *step)
{
	if (step->cpu && step->event->cpu >= 0)
		chan_set(&flushes, &step->cpu->lane, step->binding->memo);
	if (step->thread)
		chan_set(&flushes, &step->thread->lane, step->binding->memo);
}

static const struct hook hooks[] = {
	{ "tracer:flush_enter", show, .value = 1 },
	{ "tracer:flush_exit", show, .value = 0 },
};

const struct view view_flushes = {
	"flushes",
	"when the runtime writes its trace to disk",
	HOOKS(hooks),
	TRACKS(&flushes),
	.needs = "tracer:flush_enter",
};
