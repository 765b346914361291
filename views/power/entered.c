/* C-state entered: the sleep that the hardware thread went into, from PWRE to PWRX. */
#include "views/power/cstate.h"
#include "model/hook.h"

#define BY_HARDWARE 0x80

static struct track entered = {
	75000022, "cstate-entered", "C-state entered", ON_CPUS | TRACK_MAIN, LABELS("None"),
};

static void show(struct cpu *cpu, u64 value)
{
	if (cpu)
		chan_set(&entered, &cpu->lane, value);
}

static void enter(const struct step *step)
{
	u16 payload = step_number(step, 0) & (0xff00 | BY_HARDWARE);

	show(step->cpu, track_keyed(&entered, key_pair(step->node->number, payload),
				    intern_format("%s%s", cstate_of_hint(step->node, payload >> 8),
						  payload & BY_HARDWARE ? " (by hardware)" : "")));
}

static void awake(const struct step *step)
{
	show(step->cpu, 0);
}

static const struct hook hooks[] = {
	{ "pwre", enter, FIELDS("payload") },
	{ ON_AWAKE, awake },
};

const struct view view_cstate_entered = {
	"cstate-entered",
	"the sleep that the CPU entered",
	HOOKS(hooks),
	TRACKS(&entered),
};
