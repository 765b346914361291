/* Opens a counter on CPUs or in processes, as one series for each place. */
#pragma once

#include "record/counters/counter.h"
#include "record/counters/series.h"

/*
 * Adds a series for each CPU in the list @cpus, or for all if that is NULL. A socket's or a
 * device's counter ignores @cpus. Returns 0, or adds nothing and returns the errno.
 */
int series_open_on_cpus(series_list *list, const struct counter *counter, const char *cpus);

/* Adds a series for each process, with its threads and children. Returns as the above. */
int series_open_in_processes(series_list *list, const struct counter *counter, const s32 *pids,
			     size_t count);
