/* The events of polled counters. Each reading makes two, with one payload. */
#pragma once

#include <perf/cpumap.h>

#include "lib/formats/polled.h"
#include "model/timeline/track.h"

#define POLLED_BEGIN "counter:begin"
#define POLLED_END "counter"
/* The same for APERF/MPERF, with the field "khz". Each is on its CPU. */
#define POLLED_FREQUENCY_BEGIN "frequency:begin"
#define POLLED_FREQUENCY_END "frequency"

#define ENERGY_UNIT "Joules"
#define ENERGY_TYPES 75004900

/* A counter in one place. */
struct polled_series {
	enum series_kind kind;
	const char *name, *unit;
	const char *shown_unit; /* of the value: "W", "MiB/s" */
	double scale;
	struct perf_cpu_map *cpus; /* that it covers; NULL if it follows the event's process */
	const char *cpu_list;

	/* The view's own. */
	struct track *track;
	bool sought;
	u64 since; /* when the present interval began, within the part that is drawn */
	double counted; /* of that interval's amount */
};

struct polled_payload {
	u64 count; /* times the scale, it is the exact amount, and is not repeated for each CPU */
	u64 ns;
	double value; /* a rate, or a level */
	u32 share; /* as in a struct side_reading */
	struct polled_series *series;
};
