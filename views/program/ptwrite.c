/* PTWRITE: each payload, the function that wrote it, and the variable that it points into. */
#include "model/space.h"
#include "model/view.h"

#define KNOWN_SITES 64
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

/* A program has few PTWRITEs, which it runs over and over. */
struct sites {
	u64 epoch; /* how often some process's code has changed */
	struct known_site {
		const struct process *process;
		u64 ip, epoch, value;
	} known[KNOWN_SITES];
};

static u64 value_of(struct track *track, const char *symbol)
{
	return track_keyed(track, (uintptr_t)symbol, intern(symbol));
}

static u64 site_value(const struct step *step)
{
	struct sites *sites = view_state(step);
	const struct process *process = step->thread ? step->thread->process : NULL;
	u64 ip = step->event->ip;
	struct known_site *known = &sites->known[(ip ^ ip >> 8) % KNOWN_SITES];

	if (unlikely(!process || known->process != process || known->ip != ip ||
		     known->epoch != sites->epoch)) {
		const char *function = space_function(step->node, step->thread, ip).function;

		*known = (struct known_site){ process, ip, sites->epoch,
					      value_of(view_track(step, SITE_TRACK),
						       function ?: "unknown") };
	}
	return known->value;
}

static void forget_sites(const struct step *step)
{
	((struct sites *)view_state(step))->epoch++;
}

static void write_payload(const struct step *step)
{
	struct lane *lanes[] = { step->cpu ? &step->cpu->lane : NULL,
				 step->thread ? &step->thread->lane : NULL };
	u64 payload = step_number(step, 0);
	/* Without its own FUP, the address is only where the CPU was last seen. */
	u64 function = step_number(step, 1) & 1 ? site_value(step)
						: value_of(view_track(step, SITE_TRACK), "unknown");
	const char *global = space_variable(step->thread, payload);
	struct track *low = view_track(step, LOW_TRACK), *high = view_track(step, HIGH_TRACK);
	struct track *site = view_track(step, SITE_TRACK),
		     *variable = view_track(step, VARIABLE_TRACK);

	for (size_t i = 0; i < COUNT(lanes); i++) {
		chan_point(low, lanes[i], (u32)payload);
		chan_point(high, lanes[i], payload >> 32);
		chan_point(site, lanes[i], function);
		if (global)
			chan_point(variable, lanes[i], value_of(variable, global));
	}
}

static const struct hook hooks[] = {
	{ "ptwrite", write_payload, FIELDS("payload", "flags") },
	{ "task:map", forget_sites },
	{ "task:exec", forget_sites },
	{ "task:fork", forget_sites },
};

const struct view view_ptwrite = {
	"each PTWRITE's payload, function and variable",
	HOOKS(hooks),
	TRACKS(tracks),
	STATE(struct sites),
};
