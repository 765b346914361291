/* The sizes of perf's buffers. */
#pragma once

#include "record/perf/plan.h"

/* Sets the plan's sizes, from its groups and its number of CPUs. */
void buffers_choose(struct plan *plan);

/* Whether they are so small that an ordinary program may lose records. */
bool buffers_are_small(const struct plan *plan);

/* Halves them. Returns false if they cannot get smaller. */
bool buffers_shrink(struct plan *plan);
