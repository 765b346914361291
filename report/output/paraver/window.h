/* One timeline of Paraver's, as the lines of a .cfg file. */
#pragma once

#include "model/timeline/timeline.h"
#include "report/analysis/table.h"

/* A view that the user has saved over ours has lost this line, and is never removed. */
#define CFG_PREAMBLE "#ParaverCFG\n# Written by pt-report for one trace.\n"

/* The screen of a small laptop, less the bars of its desktop. Paraver takes 0,0 for "anywhere". */
#define SCREEN_LEFT 2
#define SCREEN_TOP 2
#define SCREEN_WIDTH 1360
#define SCREEN_HEIGHT 730

/* What a window shows. */
struct window {
	const struct timeline *timeline; /* NULL if it is to serve for any trace */
	const struct track *track; /* NULL for states */
	enum lane_kind rows;
	unsigned applications; /* that it shows, a bit for each */
};

typedef VEC(struct window) window_list;

/* Where a window is on the screen, without its title bar, and which part of the trace it shows. */
struct frame_on_screen {
	u32 x, y, width, height;
	struct interval part; /* all if its end is 0; its row is kept in sight, unless that is 0 */
	bool is_synchronized;
};

/* A .cfg file that is being written. */
struct cfg_file {
	buffer text;
	u32 windows; /* so far; the latest has this number */
};

static inline unsigned window_flags(struct window w)
{
	return w.track ? w.track->spec.flags : TRACK_MAIN;
}

/* Whether its track's least and greatest value are known. Of negative values they are not. */
static inline bool window_has_range(struct window w)
{
	return w.track && w.track->most && w.track->most <= INT64_MAX;
}

/* Appends the windows of a track, or of the states: one for CPUs, and one for all other rows. */
void windows_add(window_list *list, const struct timeline *timeline, const struct track *track,
		 unsigned applications);

/* Both are interned. The name is that of the window's file, without ".cfg". */
const char *window_name(struct window w);
const char *window_title(struct window w);

/* The height that gives every row room for its name, within the screen. */
u32 window_height(struct window w);

/* Adds a window for the user to look at. */
void cfg_add_timeline(struct cfg_file *file, struct window w, struct frame_on_screen frame);
/* Adds a window that stays closed, for a table to read. Returns its number. */
u32 cfg_add_source(struct cfg_file *file, struct window w);

/* Puts the header before the windows, and hands over the text. */
buffer cfg_finish(struct cfg_file *file);
