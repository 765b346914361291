/* Notices recordings that are of several runs of a parallel job. */
#pragma once

#include "decode/perf/same_node.h"

/* Warns if they are, and sets the model's several_runs. */
void several_runs_check(const perf_input_list *inputs, struct model *model);
