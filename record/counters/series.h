/* A counter that is open in one place: on a CPU, on a socket's devices, or in a process. */
#pragma once

#include <perf/evsel.h>

#include "lib/formats/polled.h"
#include "record/counters/resolve.h"

/* One of the kernel's events. */
struct open_event {
	struct perf_evsel *evsel;
	struct perf_counts_values last, now;
};

/* The gauges of a SERIES_FREQUENCY. */
enum {
	FREQUENCY_APERF,
	FREQUENCY_MPERF,
	FREQUENCY_TSC
};

struct series {
	struct side_series about;
	const char *name, *unit, *cpus;
	VEC(struct open_event) events;
	u32 core_kinds; /* how many gauges of a thread take turns, as it moves between kinds of core
			 */
	u64 read_at;
};

typedef VEC(struct series) series_list;

/*
 * Each adds a series for every place, or none and returns the errno. The first takes a list of
 * CPUs, which a socket's or a device's counter ignores. The second counts children too.
 */
int series_open_on_cpus(series_list *list, const struct counter *counter, const char *cpus);
int series_open_in_processes(series_list *list, const struct counter *counter, const s32 *pids,
			     size_t count);
/* Closes those from the @first on. */
void series_close(series_list *list, size_t first);

/* What has happened since the last call. A read that takes longer than @max_read_ns ns is repeated.
 */
struct side_reading series_read(struct series *series, u64 max_read_ns);
