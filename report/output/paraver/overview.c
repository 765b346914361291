#include "report/output/paraver/overview.h"

#include "lib/intern.h"

#define STATES 0 /* in place of a type */
#define IN_ONE_COLUMN 5
#define IN_TWO_COLUMNS 8
#define TITLE_BAR 30
#define LETTER_WIDTH 6
#define NAMES_WIDTH (SCREEN_WIDTH / 2 / 5) /* the most that names may take of a narrow window */

/*
 * The windows that say most, the best first. Other main windows come after these. On the screen the
 * program's windows stand before those of the CPUs.
 */
static const struct {
	u32 type;
	enum lane_kind rows;
} ranking[] = {
	{ TYPE_REGION, LANE_THREAD },
	{ TYPE_TASK_LABEL, LANE_THREAD },
	{ TYPE_MPI_CALL, LANE_THREAD },
	{ TYPE_JOB, LANE_THREAD },
	{ STATES, LANE_THREAD },
	{ TYPE_OWNER, LANE_CPU },
	{ TYPE_LOSS, LANE_CPU },
	{ TYPE_FREQUENCY, LANE_CPU },
	{ TYPE_CSTATE_REQUESTED, LANE_CPU },
	{ TYPE_CSTATE_ENTERED, LANE_CPU },
	{ TYPE_CSTATE_DEEPEST, LANE_CPU },
	{ TYPE_SUBSYSTEM, LANE_THREAD },
	{ TYPE_SYSCALL, LANE_THREAD },
	{ TYPE_INTERRUPT, LANE_CPU },
};

static u32 type_of(struct window w)
{
	return w.track ? w.track->spec.type : STATES;
}

/* The second window of a track adds little, and neither do states that are all unknown. */
static bool is_worth_showing(const window_list *chosen, struct window w)
{
	vec_each(other, chosen)
		if (other->track == w.track)
			return false;
	return (window_flags(w) & TRACK_MAIN) && (w.track || (w.applications & w.timeline->stated));
}

static window_list choose(const window_list *all)
{
	window_list chosen = { 0 };

	for (size_t i = 0; i < COUNT(ranking); i++)
		vec_each(w, all)
			if (type_of(*w) == ranking[i].type && w->rows == ranking[i].rows &&
			    is_worth_showing(&chosen, *w))
				vec_push(&chosen, *w);
	for (size_t i = 0; i < all->n && chosen.n < IN_TWO_COLUMNS; i++) {
		bool has_twin = i + 1 < all->n && all->at[i + 1].track == all->at[i].track;

		if (!(has_twin && is_worth_showing(&chosen, all->at[i + 1])) &&
		    is_worth_showing(&chosen, all->at[i]))
			vec_push(&chosen, all->at[i]);
	}
	if (!chosen.n)
		vec_push(&chosen, *vec_last(all));
	return chosen;
}

static bool has_long_names(const struct layout *layout)
{
	vec_each(row, &layout->rows)
		if (strlen(layout_short_name(row)) * LETTER_WIDTH > NAMES_WIDTH)
			return true;
	return false;
}

static void put_program_first(window_list *windows)
{
	window_list sorted = { 0 };

	vec_each(w, windows)
		if (w->rows == LANE_THREAD)
			vec_push(&sorted, *w);
	vec_each(w, windows)
		if (w->rows == LANE_CPU)
			vec_push(&sorted, *w);
	vec_free(windows);
	*windows = sorted;
}

/* The greatest height at which to cut the windows, so that they fit above each other. */
static u32 height_limit(const struct window *windows, size_t count)
{
	for (u32 limit = SCREEN_HEIGHT;; limit--) {
		u32 total = 0;

		for (size_t i = 0; i < count; i++)
			total += TITLE_BAR + MIN(window_height(windows[i]), limit);
		if (total <= SCREEN_HEIGHT)
			return limit;
	}
}

static void add_column(struct cfg_file *file, const struct window *windows, size_t count,
		       struct frame_on_screen frame)
{
	u32 limit = height_limit(windows, count);

	for (size_t i = 0; i < count; i++) {
		frame.height = MIN(window_height(windows[i]), limit);
		cfg_add_timeline(file, windows[i], frame);
		frame.y += TITLE_BAR + frame.height;
	}
}

buffer overview_text(const window_list *all, struct interval part)
{
	window_list chosen = choose(all);
	bool is_split = chosen.n > IN_ONE_COLUMN && !has_long_names(&all->at->timeline->layout);
	struct frame_on_screen frame = { SCREEN_LEFT, SCREEN_TOP, SCREEN_WIDTH, .part = part,
					 .is_synchronized = true };
	struct cfg_file file = { 0 };

	chosen.n = MIN(chosen.n, is_split ? IN_TWO_COLUMNS : IN_ONE_COLUMN);
	put_program_first(&chosen);

	size_t on_left = is_split ? (chosen.n + 1) / 2 : chosen.n;

	if (is_split)
		frame.width = SCREEN_WIDTH / 2 - SCREEN_LEFT;
	add_column(&file, chosen.at, on_left, frame);
	frame.x += SCREEN_WIDTH / 2;
	add_column(&file, chosen.at + on_left, chosen.n - on_left, frame);
	vec_free(&chosen);
	return cfg_finish(&file);
}
