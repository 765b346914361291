/* Instants: the program's messages, and the variables that it points at. */
#include "model/marks.h"
#include "model/space.h"

#define POINTS (ON_CPUS | ON_THREADS | TRACK_POINTS)

enum {
	MESSAGES_TRACK,
	ADDRESSES_TRACK,
};

static const struct track_spec tracks[] = {
	[MESSAGES_TRACK] = { TYPE_MESSAGE, "messages", "Message", POINTS | TRACK_MAIN,
			     LABELS("None") },
	[ADDRESSES_TRACK] = { TYPE_MARKED_VARIABLE, "addresses", "Marked variable", POINTS,
			      LABELS("None") },
};

static void show(const struct step *step, struct track *track, const char *text)
{
	u64 value = track_value(track, text);

	step_point(step, track, value);
	chan_point(track, step->thread && step->thread->fiber ? step->thread->fiber->lane : NULL,
		   value);
}

static void say(const struct step *step)
{
	show(step, view_track(step, MESSAGES_TRACK), step_mark(step)->name->text);
}

static void point_at(const struct step *step)
{
	show(step, view_track(step, ADDRESSES_TRACK),
	     intern(space_variable(step->thread, step_mark(step)->address) ?: "no global"));
}

static const struct hook hooks[] = {
	{ "mark:instant", say },
	{ "mark:address", point_at },
};

const struct view view_instants = {
	"the program's messages and address marks",
	HOOKS(hooks),
	TRACKS(tracks),
};
