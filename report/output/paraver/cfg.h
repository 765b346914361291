/* Ready Paraver views, in STEM.cfg/. They select rows by number, so each trace needs its own. */
#pragma once

#include "model/timeline/timeline.h"

/* Writes atomic files, once the timeline is closed. Returns -1 after reporting an error. */
int cfg_write(const char *stem, const struct timeline *timeline);
/* Once those are published, removes the views of an earlier trace that this trace lacks. */
void cfg_remove_stale(const char *stem, const struct timeline *timeline);
