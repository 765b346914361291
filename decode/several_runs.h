/* Notices recordings that are of several runs of a parallel job. */
#pragma once

#include "decode/source.h"

/* Warns if they are, and sets the model's several_runs. */
void several_runs_check(const source_list *sources, struct model *model);
