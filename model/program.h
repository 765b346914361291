/* Which processes are "the program". */
#pragma once

#include "model/model.h"

/*
 * Marks the processes that @wanted names, each a name or a pid, else those that the recordings
 * name, and all their descendants. Fails if a wanted one does not exist.
 */
int program_choose(struct model *model, const strings *wanted);
