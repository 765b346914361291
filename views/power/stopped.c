/* Execution stopped: from EXSTOP until the CPU is seen running. */
#include "model/view.h"

static const struct track_spec stopped = {
	TYPE_STOPPED, "stopped", "Execution stopped", ON_CPUS, LABELS("None", "Stopped"),
};

static void stop(const struct step *step)
{
	if (step->cpu)
		chan_set(step_track(step), &step->cpu->lane, 1);
}

static void run(const struct step *step)
{
	chan_set(step_track(step), &step->cpu->lane, 0);
}

static const struct hook hooks[] = {
	{ "exstop", stop },
	{ ON_AWAKE, run },
};

const struct view view_stopped = {
	"when a CPU executes nothing, asleep or changing frequency",
	HOOKS(hooks),
	TRACK(stopped),
};
