/* Wake-ups from sleep: how deep the core got, where it was last, and what woke it. */
#include "views/power/cstate.h"

#define POINTS (ON_CPUS | TRACK_POINTS)

enum {
	DEEPEST_TRACK,
	LAST_TRACK,
	REASON_TRACK,
};

static const struct track_spec tracks[] = {
	[DEEPEST_TRACK] = { TYPE_CSTATE_DEEPEST, "cstate-deepest", "Deepest core C-state",
			    POINTS | TRACK_MAIN, LABELS("None") },
	[LAST_TRACK] = { TYPE_CSTATE_LATEST, "cstate-last", "Last core C-state", POINTS,
			 LABELS("None") },
	[REASON_TRACK] = { TYPE_WAKE_REASON, "wake-reason", "Wake reason", POINTS | TRACK_MAIN,
			   LABELS("None") },
};

static const char *reason_name(u8 bits)
{
	static const char *const names[] = { "Interrupt", "Timer deadline",
					     "Store to monitored address", "Hardware" };
	const char *name = NULL;

	for (size_t i = 0; i < COUNT(names); i++)
		if (bits & BIT(i))
			name = name ? intern_format("%s + %s", name, names[i]) : names[i];
	return intern(name ?: "Not given");
}

static void show_cstate(struct track *track, const struct step *step, u8 cstate)
{
	chan_point(track, &step->cpu->lane,
		   cstate_keyed(step, track, key_pair(step->node->number, cstate),
				cstate_of_core(step->node, cstate)));
}

static void wake(const struct step *step)
{
	u64 payload = step_number(step, 0);
	u8 why = payload >> 8 & 15;

	if (!step->cpu)
		return;
	show_cstate(view_track(step, DEEPEST_TRACK), step, payload & 15);
	show_cstate(view_track(step, LAST_TRACK), step, payload >> 4 & 15);
	chan_point(view_track(step, REASON_TRACK), &step->cpu->lane,
		   track_keyed(view_track(step, REASON_TRACK), why, reason_name(why)));
}

static const struct hook hooks[] = {
	{ "pwrx", wake, FIELDS("payload") },
};

const struct view view_wake = {
	"at each wake-up, the core's deepest and last C-state, and the reason",
	HOOKS(hooks),
	TRACKS(tracks),
	NUMBERS_CSTATES,
};
