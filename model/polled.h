/* The events of polled counters. Each reading makes two, with one payload. */
#pragma once

#include <perf/cpumap.h>

#include "lib/formats/polled.h"
#include "lib/formats/needs.h"

/* The events that begin an interval are POLLED_BEGIN and POLLED_FREQUENCY_BEGIN. */
#define POLLED_END "counter"
/* The same for APERF/MPERF, with the field "khz". Each is on its CPU. */
#define POLLED_FREQUENCY_END "frequency"

#define ENERGY_UNIT "Joules"

/* A counter in one place. */
struct polled_series {
	enum series_kind kind;
	const char *name, *unit;
	const char *shown_unit; /* of the value: "W", "MiB/s" */
	double scale;
	struct perf_cpu_map *cpus; /* that it covers; NULL if it follows the event's process */
	const char *cpu_list;
};

struct polled_payload {
	u64 count; /* times the scale, it is the exact amount, and is not repeated for each CPU */
	u64 ns;
	double value; /* a rate, or a level */
	u32 share; /* as in a struct side_reading */
	struct polled_series *series;
};
