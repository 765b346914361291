/* Ready Paraver views, in STEM.cfg/. They select rows by number, so each trace needs its own. */
#pragma once

#include "report/output/paraver/window.h"

#define CFG_OVERVIEW "overview.cfg"
#define CFG_FINDING "finding.cfg"

struct cfg_folder {
	const char *path;
	struct map written; /* by interned name */
};

/*
 * Writes atomic files, once the timeline is closed. @tables is empty if nothing was analysed.
 * Returns -1 after reporting an error.
 */
int cfg_write(struct cfg_folder *folder, const struct timeline *timeline,
	      const struct tables *tables);
/* Once those are published, removes the views of an earlier trace that this trace lacks. */
void cfg_remove_stale(const struct cfg_folder *folder);

/* The text of a file that has one timeline. */
buffer cfg_of_timeline(struct window w);
