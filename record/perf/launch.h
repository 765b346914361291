/* Getting perf to run, with as much of a plan as it will take. */
#pragma once

#include "record/files/output.h"
#include "record/perf/perf.h"
#include "record/perf/plan.h"

/*
 * Leaves in @plan what perf did take. Returns -1 after reporting that it took nothing, and in
 * silence after Ctrl-C.
 */
int launch(struct perf *perf, struct plan *plan, const struct output *output, pid_t program);
