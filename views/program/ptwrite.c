/* PTWRITE: each payload, the function that wrote it, and the variable that it points into. */
#include "model/space.h"
#include "model/hook.h"

#define POINTS (ON_CPUS | ON_THREADS | TRACK_POINTS)

/* Paraver computes in doubles, which cannot hold 64 bits. */
static struct track low = {
	75000030,
	"ptwrite-low",
	"PTWRITE payload, low half",
	POINTS | TRACK_QUANTITY,
};

static struct track high = {
	75000031,
	"ptwrite-high",
	"PTWRITE payload, high half",
	POINTS | TRACK_QUANTITY,
};

static struct track site = {
	75000032, "ptwrite-site", "PTWRITE site", POINTS | TRACK_MAIN, LABELS("None"),
};

static struct track variable = {
	75000033, "ptwrite-variable", "PTWRITE variable", POINTS, LABELS("None"),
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
	const char *function = exact ? space_function(step->thread, step->event->ip).symbol : NULL;
	const char *global = space_variable(step->thread, payload);
	u64 site_value = value_of(&site, function ?: "unknown");

	for (size_t i = 0; i < COUNT(lanes); i++) {
		chan_point(&low, lanes[i], (u32)payload);
		chan_point(&high, lanes[i], payload >> 32);
		chan_point(&site, lanes[i], site_value);
		if (global)
			chan_point(&variable, lanes[i], value_of(&variable, global));
	}
}

static const struct hook hooks[] = {
	{ "ptwrite", write_payload, FIELDS("payload", "flags") },
};

const struct view view_ptwrite = {
	"ptwrite",
	"each PTWRITE's payload, function and variable",
	HOOKS(hooks),
	TRACKS(&low, &high, &site, &variable),
};
