/* Data lost: where the recording has a gap, and of what kind. */
#include "model/view.h"

static const struct track_spec loss = {
	TYPE_LOSS, "lost", "Data lost", ON_CPUS | TRACK_MAIN | TRACK_BRIEF, LABELS("None"),
};

/* Where gaps overlap, the gravest kind shows. */
static void show(const struct step *step)
{
	enum loss_kind kind = LOSS_RECORDS;

	while (kind < LOSS_KINDS && !step->cpu->gaps[kind])
		kind++;
	if (kind < LOSS_KINDS && !track_recall(step_track(step), kind))
		track_label(step_track(step), track_memorize(step_track(step), kind, kind),
			    loss_names[kind]);
	chan_set(step_track(step), &step->cpu->lane, kind < LOSS_KINDS ? kind : 0);
}

static const struct hook hooks[] = {
	{ "lost", show },
	{ "resumed", show },
};

const struct view view_loss = {
	"gaps in the recording",
	HOOKS(hooks),
	TRACK(loss),
};
