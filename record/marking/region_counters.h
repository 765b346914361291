/* --region-counters: the events that libptmark is to read in each of the program's threads. */
#pragma once

#include "lib/formats/marks.h"

#define REGION_COUNTERS_DEFAULT "cycles,instructions"

/*
 * Resolves a list of perf's names, and tries them as a thread will. Returns -1 after saying why
 * that fails. Names that only perf knows are put to the program @perf.
 */
int region_counters_plan(struct marks_counters *counters, const char *list, const char *perf);

/* Warns of what the threads could not read. */
void region_counters_warn(const struct marks_counters *counters);
