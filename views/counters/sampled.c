/* Sampled function: where a CPU was at each sample of time. */
#include "lib/sys.h"
#include "model/space.h"
#include "model/view.h"

static const struct track_spec functions = {
	TYPE_SAMPLE,	    "sampled-function",
	"Sampled function", ON_CPUS | ON_THREADS | TRACK_POINTS | TRACK_MAIN,
	LABELS("None"),
};

/* The text lasts as long as the node, so its address can be a key. */
static const char *label_of(const struct step *step, enum sample_kind *kind)
{
	*kind = (s64)step->event->ip < 0 ? SAMPLE_KERNEL : SAMPLE_FUNCTION;
	if (*kind == SAMPLE_KERNEL)
		return "kernel";

	struct place place = space_function(step->thread, step->event->ip);

	if (place.symbol)
		return place.symbol;
	*kind = place.object ? SAMPLE_OBJECT : SAMPLE_UNKNOWN;
	return place.object ? base_name(place.object) : "unknown";
}

static void show(const struct step *step)
{
	enum sample_kind kind;
	const char *label = label_of(step, &kind);
	u64 value = track_keyed(step_track(step), (uintptr_t)label, intern(label));

	track_set_kind(step_track(step), value, kind);
	step_point(step, step_track(step), value);
}

static const struct hook hooks[] = {
	{ ROLE_PROFILE, show },
};

const struct view view_sampled = {
	"the function at each sample of cycles or of a clock",
	HOOKS(hooks),
	TRACK(functions),
};
