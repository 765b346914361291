/* Running on CPU: where a thread is running. */
#include "model/hook.h"

static struct track placement = {
	75000011, "running-on", "Running on CPU", ON_THREADS, LABELS("None"),
};

static void move(const struct step *step)
{
	struct cpu *cpu = step->cpu;
	const struct layout *layout = &step_timeline(step)->layout;
	/* The CPUs that were left out share the value after the others'. */
	u32 row = cpu->lane.row ?: layout_cpus(layout) + 1;

	if (cpu->previous && cpu->previous->lane.row && !cpu->previous->cpu)
		chan_set(&placement, &cpu->previous->lane, 0);
	if (!step->thread || !step->thread->lane.row)
		return;
	if (!track_recall(&placement, row))
		track_label(&placement, track_memorize(&placement, row, row),
			    cpu->lane.row ? layout->rows.at[row - 1].name : intern("Another CPU"));
	chan_set(&placement, &step->thread->lane, row);
}

static const struct hook hooks[] = {
	{ ON_SWITCH, move },
};

const struct view view_placement = {
	"running-on",
	"the CPU that each thread is on",
	HOOKS(hooks),
	TRACKS(&placement),
};
