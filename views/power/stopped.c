/* Execution stopped: from EXSTOP until the CPU is seen running. */
#include "views/power/cstate.h"

enum {
	STOPPED = 1,
	UNKNOWN
};

static const struct track_spec stopped = {
	TYPE_STOPPED,
	"stopped",
	"Execution stopped",
	ON_CPUS,
	LABELS("None", "Stopped", "Unknown"),
	.unknown = UNKNOWN,
};

static void stop(const struct step *step)
{
	if (step->cpu)
		chan_set(step_track(step), &step->cpu->lane, STOPPED);
}

static void run(const struct step *step)
{
	chan_set(step_track(step), &step->cpu->lane, 0);
}

static const struct hook hooks[] = {
	{ "exstop", stop },
	{ ON_AWAKE, run },
	{ "lost", pt_gap_begins, .when = "exstop" },
	{ "resumed", pt_gap_ends, .when = "exstop" },
};

const struct view view_stopped = {
	"when a CPU executes nothing, asleep or changing frequency",
	HOOKS(hooks),
	TRACK(stopped),
};
