/* Execution stopped: from EXSTOP until the CPU is seen running. */
#include "model/hook.h"

static struct track stopped = {
	75000026, "stopped", "Execution stopped", ON_CPUS, LABELS("None", "Stopped"),
};

static void stop(const struct step *step)
{
	if (step->cpu)
		chan_set(&stopped, &step->cpu->lane, 1);
}

static void run(const struct step *step)
{
	chan_set(&stopped, &step->cpu->lane, 0);
}

static const struct hook hooks[] = {
	{ "exstop", stop },
	{ ON_AWAKE, run },
};

const struct view view_stopped = {
	"stopped",
	"when a CPU executes nothing, asleep or changing frequency",
	HOOKS(hooks),
	TRACKS(&stopped),
};
