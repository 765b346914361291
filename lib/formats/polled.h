/* Polled counters as side data; docs/side-data.md has the prose. */
#pragma once

#include "lib/base.h"

enum series_kind {
	SERIES_RATE, /* a reading is how much was counted */
	SERIES_LEVEL, /* a reading is the amount at the interval's end */
	SERIES_FREQUENCY, /* a CPU's mean clock while it was awake, in kHz */
	SERIES_KINDS,
};

/*
 * One counter in one place. Its name, its unit and the list of the CPUs that it covers follow.
 * Series are numbered from 0 in the order of their records.
 */
struct side_series {
	u32 kind;
	s32 pid; /* of the process that it follows, or -1 */
	double scale; /* from a count to the unit */
};

#define SHARE_WHOLE 1000000

struct side_reading {
	u64 begin, end; /* CLOCK_MONOTONIC_RAW; each is in order from one reading to the next */
	u64 count; /* scaled up for the time in which the counter did not run */
	u32 series;
	u32 share; /* the share of the time in which it ran; 0 if the count is unknown */
};
