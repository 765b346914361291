/* C-state entered: the sleep that the hardware thread went into, from PWRE to PWRX. */
#include "views/power/cstate.h"
#include "model/view.h"

#define BY_HARDWARE 0x80

static const struct track_spec entered = {
	TYPE_CSTATE_ENTERED,  "cstate-entered", "C-state entered",
	ON_CPUS | TRACK_MAIN, LABELS("None"),
};

static void show(const struct step *step, struct cpu *cpu, u64 value)
{
	if (cpu)
		chan_set(step_track(step), &cpu->lane, value);
}

static void enter(const struct step *step)
{
	u16 payload = step_number(step, 0) & (0xff00 | BY_HARDWARE);

	show(step, step->cpu,
	     track_keyed(step_track(step), key_pair(step->node->number, payload),
			 intern_format("%s%s", cstate_of_hint(step->node, payload >> 8),
				       payload & BY_HARDWARE ? " (by hardware)" : "")));
}

static void awake(const struct step *step)
{
	show(step, step->cpu, 0);
}

static const struct hook hooks[] = {
	{ "pwre", enter, FIELDS("payload") },
	{ ON_AWAKE, awake },
};

const struct view view_cstate_entered = {
	"the sleep that the CPU entered",
	HOOKS(hooks),
	TRACK(entered),
};
