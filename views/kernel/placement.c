/* Running on CPU: where a thread is running. */
#include "model/view.h"

static const struct track_spec placement = {
	TYPE_PLACEMENT, "running-on", "Running on CPU", ON_THREADS, LABELS("None"),
};

static void move(const struct step *step)
{
	struct cpu *cpu = step->cpu;
	const struct layout *layout = &step_timeline(step)->layout;
	/* All CPUs that --cpu leaves out share one value, after those of the others. */
	u32 row = cpu->lane.row ?: layout_cpus(layout) + 1;

	if (cpu->previous && cpu->previous->lane.row && !cpu->previous->cpu)
		chan_set(step_track(step), &cpu->previous->lane, 0);
	if (!step->thread || !step->thread->lane.row)
		return;
	if (!track_recall(step_track(step), row))
		track_label(step_track(step), track_memorize(step_track(step), row, row),
			    cpu->lane.row ? layout->rows.at[row - 1].name : intern("Another CPU"));
	chan_set(step_track(step), &step->thread->lane, row);
}

static const struct hook hooks[] = {
	{ ON_SWITCH, move },
};

const struct view view_placement = {
	"the CPU that each thread is on",
	HOOKS(hooks),
	TRACK(placement),
};
