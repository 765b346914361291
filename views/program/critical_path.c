/*
 * The critical path, as a prepass has found it: on the rows of the threads that it passes, and
 * whole on a row of its own. Each of its pieces begins and ends at an event.
 */
#include "model/rows.h"
#include "model/timeline/palette.h"
#include "model/timeline/trail.h"
#include "model/view.h"

#define TITLE "Critical path"

enum {
	PART_TRACK,
	THREAD_TRACK,
	WHOLE_TRACK,
};

static const char *const labels[] = {
	"Off the path",
	"Own code",
	"System call",
	"IRQ",
	"Soft IRQ",
	"Preempted",
	"Waiting for a CPU",
	"Blocked",
	"Unknown",
	"Waking up",
	"Transfer",
	"Waiting for others",
	"In another process",
	NULL,
};

static const u32 colors[PATH_PARTS] = {
	[PATH_OWN] = COLOR_BLUE,      [PATH_SYSCALL] = COLOR_LAVENDER,
	[PATH_IRQ] = COLOR_PLUM,      [PATH_SOFT_IRQ] = COLOR_PINK,
	[PATH_PREEMPTED] = COLOR_RED, [PATH_QUEUED] = COLOR_ORANGE,
	[PATH_BLOCKED] = COLOR_SLATE, [PATH_UNKNOWN] = COLOR_GREY,
	[PATH_WAKEUP] = COLOR_SAND,   [PATH_TRANSFER] = COLOR_MINT,
	[PATH_WAITING] = COLOR_GREEN, [PATH_ELSEWHERE] = COLOR_INDIGO,
};

#define BY_PART labels, .colors = colors, .n_colors = PATH_PARTS

/* The path's own row has a type of its own, or Paraver's tables would count the path twice. */
static const struct track_spec tracks[] = {
	[PART_TRACK] = { TYPE_CRITICAL_PATH, "critical-path", TITLE, ON_THREADS | TRACK_MAIN,
			 BY_PART },
	[THREAD_TRACK] = { TYPE_CRITICAL_THREAD, "critical-thread", "Thread on the critical path",
			   ON_THREADS | TRACK_MAIN, LABELS("None") },
	[WHOLE_TRACK] = { TYPE_CRITICAL_PART, "critical-part", "Part on the critical path",
			  ON_THREADS, BY_PART },
};

struct drawing {
	struct lane *whole;
	struct lane *host; /* that shows the present piece, or NULL */
	struct trail_piece piece; /* the present one, or else the next */
	u64 place, due;
};

static void take_next(struct drawing *d, struct trail *trail)
{
	d->due = trail_read(trail, &d->place, &d->piece) ? d->piece.begin : U64_MAX;
}

static void open_path(void *state, struct model *model)
{
	struct drawing *d = state;

	d->whole = rows_add_extra(model->nodes.at[0], TITLE, TITLE, TITLE);
	d->place = model->trail->first;
	take_next(d, model->trail);
}

static void begin_piece(struct drawing *d, struct track *const *drawn, struct model *model)
{
	struct track *parts = drawn[PART_TRACK], *names = drawn[THREAD_TRACK];
	const struct trail_piece *piece = &d->piece;

	d->host = &model_thread(model, piece->host)->lane;
	d->due = piece->end;
	chan_set(parts, d->host, piece->thread == piece->host ? piece->part : PATH_ELSEWHERE);
	chan_set(drawn[WHOLE_TRACK], d->whole, piece->part);
	chan_set(names, d->whole,
		 track_keyed(names, piece->thread,
			     rows_thread_name(model_thread(model, piece->thread))));
}

static void end_piece(struct drawing *d, struct track *const *drawn, struct model *model)
{
	chan_set(drawn[PART_TRACK], d->host, PATH_NONE);
	chan_set(drawn[WHOLE_TRACK], d->whole, PATH_NONE);
	chan_set(drawn[THREAD_TRACK], d->whole, 0);
	d->host = NULL;
	take_next(d, model->trail);
}

static u64 draw_due(struct view_instance *view, struct model *model)
{
	struct drawing *d = view->state;

	while (d->due <= model->timeline.now) {
		if (d->host)
			end_piece(d, view->tracks, model);
		else
			begin_piece(d, view->tracks, model);
	}
	return d->due;
}

static void follow(const struct step *step)
{
	draw_due(step->binding->view, step->node->model);
}

static const struct hook hooks[] = {
	{ "*", follow },
};

const struct view view_critical_path = {
	"the critical path, with --critical-path",
	HOOKS(hooks),
	TRACKS(tracks),
	STATE(struct drawing),
	.open = open_path,
	.draw_due = draw_due,
};
