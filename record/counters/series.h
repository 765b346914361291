/* A counter that is open in one place: on a CPU, on a socket's devices, or in a process. */
#pragma once

#include <perf/evsel.h>

#include "lib/formats/polled.h"
#include "lib/mem.h"

/* One descriptor, with its two latest readings. */
struct open_event {
	struct perf_evsel *evsel;
	struct perf_counts_values last, now;
};

/* The order of the events of a SERIES_FREQUENCY. */
enum {
	FREQUENCY_APERF,
	FREQUENCY_MPERF,
	FREQUENCY_TSC
};

struct series {
	struct side_series about;
	const char *name, *unit, *cpus;
	VEC(struct open_event) events;
	/* On a hybrid CPU, a thread has this many events in a row, and only one runs at a time. */
	u32 core_kinds;
	u64 read_at; /* by CLOCK_MONOTONIC_RAW */
};

typedef VEC(struct series) series_list;

/* What was counted since the last call. A read that takes longer than @max_read_ns is repeated. */
struct side_reading series_read(struct series *series, u64 max_read_ns);

/* Closes and removes the series from the index @first on. */
void series_close(series_list *list, size_t first);
