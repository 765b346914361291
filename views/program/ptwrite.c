/* PTWRITE: each payload, the function that wrote it, and the variable that it points into. */
#include "model/space.h"
#include "model/view.h"

#define POINTS (ON_CPUS | ON_THREADS | TRACK_POINTS)

/* Paraver computes in doubles, which cannot hold 64 bits. */
enum {
	LOW_TRACK,
	HIGH_TRACK,
	SITE_TRACK,
	VARIABLE_TRACK,
};

static const struct track_spec tracks[] = {
	[LOW_TRACK] = { TYPE_PTWRITE_LOW, "ptwrite-low", "PTWRITE payload, low half",
			POINTS | TRACK_QUANTITY },
	[HIGH_TRACK] = { TYPE_PTWRITE_HIGH, "ptwrite-high", "PTWRITE payload, high half",
			 POINTS | TRACK_QUANTITY },
	[SITE_TRACK] = { TYPE_PTWRITE_SITE, "ptwrite-site", "PTWRITE site", POINTS | TRACK_MAIN,
			 LABELS("None") },
	[VARIABLE_TRACK] = { TYPE_PTWRITE_VARIABLE, "ptwrite-variable", "PTWRITE variable", POINTS,
			     LABELS("None") },
};

static u64 value_of(struct track *track, const char *symbol)
{
	return track_keyed(track, (uintptr_t)symbol, intern(symbol));
}

static void write_payload(const struct step *step)
{
	struct lane *lanes[] = { step->cpu ? &step->cpu->lane : NULL,
				 step->thread ? &step->thread->lane : NULL };
	u64 payload = step_number(step, 0);
	/* Without its own FUP, the address is only where the CPU was last seen. */
	bool exact = step_number(step, 1) & 1;
	const char *function =
		exact ? space_function(step->node, step->thread, step->event->ip).function : NULL;
	const char *global = space_variable(step->thread, payload);
	struct track *low = view_track(step, LOW_TRACK), *high = view_track(step, HIGH_TRACK);
	struct track *site = view_track(step, SITE_TRACK),
		     *variable = view_track(step, VARIABLE_TRACK);
	u64 site_value = value_of(site, function ?: "unknown");

	for (size_t i = 0; i < COUNT(lanes); i++) {
		chan_point(low, lanes[i], (u32)payload);
		chan_point(high, lanes[i], payload >> 32);
		chan_point(site, lanes[i], site_value);
		if (global)
			chan_point(variable, lanes[i], value_of(variable, global));
	}
}

static const struct hook hooks[] = {
	{ "ptwrite", write_payload, FIELDS("payload", "flags") },
};

const struct view view_ptwrite = {
	"each PTWRITE's payload, function and variable",
	HOOKS(hooks),
	TRACKS(tracks),
};
