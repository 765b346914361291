/*
 * Vendors' event names and tracepoints, which only perf knows.
 *
 * The attributes are read from the text of `perf stat -vv`, which perf prints before it opens an
 * event. `perf record` and `perf stat record` write them in binary, but only once the kernel has
 * allowed the events. Without privilege, a known event would then look like an unknown name.
 */
#pragma once

#include "record/counters/counter.h"

/* Adds a part for each PMU on which the program @perf would open @name. False if there is none. */
bool ask_resolve(struct counter *counter, const char *name, const char *perf);
/* Adds all the names of this kind that @perf knows. */
void ask_list(strings *names, const char *perf);
