/* --probe: what this host offers, group by group and view by view. */
#pragma once

#include "record/counters/request.h"
#include "record/perf/plan.h"

/* Prints to standard output. The @counters must have been opened. */
void probe_print(const struct plan *plan, const struct counter_requests *requests);
