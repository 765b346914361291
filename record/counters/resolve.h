/* From perf's name for an event to a counter. */
#pragma once

#include "record/counters/counter.h"

/*
 * Returns NULL, or an error message with advice. If neither the kernel's ABI nor sysfs defines
 * @name, the program @perf is asked, unless @perf is NULL. Call counter_free() in either case.
 */
const char *counter_resolve(struct counter *counter, const char *name, const char *perf);
