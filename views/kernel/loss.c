/* Data lost: where the recording has a gap, and of what kind. */
#include "model/hook.h"

static struct track loss = {
	75000040, "lost", "Data lost", ON_CPUS | TRACK_MAIN, LABELS("None"),
};

/* Of gaps that overlap, the gravest shows. */
static void show(const struct step *step)
{
	enum loss_kind kind = LOSS_RECORDS;

	while (kind < LOSS_KINDS && !step->cpu->gaps[kind])
		kind++;
	if (kind < LOSS_KINDS && !track_recall(&loss, kind))
		track_label(&loss, track_memorize(&loss, kind, kind), loss_names[kind]);
	chan_set(&loss, &step->cpu->lane, kind < LOSS_KINDS ? kind : 0);
}

static const struct hook hooks[] = {
	{ "lost", show },
	{ "resumed", show },
};

const struct view view_loss = {
	"lost",
	"gaps in the recording",
	HOOKS(hooks),
	TRACKS(&loss),
};
