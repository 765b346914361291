/* C-state entered: the sleep that the hardware thread went into, from PWRE to PWRX. */
#include "views/power/cstate.h"

#define BY_HARDWARE 0x80

static const struct track_spec entered = {
	TYPE_CSTATE_ENTERED,  "cstate-entered", "C-state entered",
	ON_CPUS | TRACK_MAIN, CSTATE_LABELS,
};

static void show(const struct step *step, struct cpu *cpu, u64 value)
{
	if (cpu)
		chan_set(step_track(step), &cpu->lane, value);
}

static struct cstate cstate_of(const struct node *node, u16 payload)
{
	struct cstate cstate = cstate_of_hint(node, payload >> 8);

	cstate.by_hardware = payload & BY_HARDWARE;
	return cstate;
}

static void enter(const struct step *step)
{
	u16 payload = step_number(step, 0) & (0xff00 | BY_HARDWARE);

	show(step, step->cpu,
	     cstate_keyed(step, step_track(step), key_pair(step->node->number, payload),
			  cstate_of(step->node, payload)));
}

static void awake(const struct step *step)
{
	show(step, step->cpu, 0);
}

static const struct hook hooks[] = {
	{ "pwre", enter, FIELDS("payload") },
	{ ON_AWAKE, awake },
	{ "lost", pt_gap_begins, .when = "pwre" },
	{ "resumed", pt_gap_ends, .when = "pwre" },
};

const struct view view_cstate_entered = {
	"the sleep that the CPU entered",
	HOOKS(hooks),
	TRACK(entered),
	NUMBERS_CSTATES,
};
