/* --region-counters: the events that libptmark is to read in each of the program's threads. */
#pragma once

#include "lib/formats/marks.h"

#define REGION_COUNTERS_DEFAULT "cycles,instructions"

/*
 * Resolves a list of event names, and opens them as a thread will. Returns -1 after saying why that
 * fails. The program @perf is asked about names that only perf knows.
 */
int region_counters_plan(struct marks_counters *counters, const char *list, const char *perf);

/* Warns of what the threads could not read. */
void region_counters_warn(const struct marks_counters *counters);
