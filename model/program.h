/* Which processes are "the program". */
#pragma once

#include "model/model.h"

/*
 * Marks the program's processes and all their descendants. @wanted has names or pids; if it is
 * empty, the recordings say which processes those are. Fails if a wanted process does not exist.
 */
int program_choose(struct model *model, const strings *wanted);
/* Only marks the processes that are named. Each name must be found, unless on another node. */
int program_find(struct model *model, const strings *wanted);
