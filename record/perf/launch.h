/* Starts perf, and drops parts of the plan until perf accepts it. */
#pragma once

#include "record/files/output.h"
#include "record/perf/perf.h"
#include "record/perf/plan.h"

/*
 * Updates @plan to what perf accepted. Returns -1 after reporting that perf did not start, or
 * silently after Ctrl-C.
 */
int launch(struct perf *perf, struct plan *plan, const struct output *output, pid_t program);
