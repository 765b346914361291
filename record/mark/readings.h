/* SPDX-License-Identifier: MIT */
/* Each thread's own counters, for pt-record --region-counters. */
#pragma once

#include "lib/formats/marks.h"

struct reading {
	uint64_t id, increase;
};

/*
 * Fills in what the thread has counted since its last call, which is 0 at the first call. Returns
 * the number of readings. That is 0 after a failure, which the recorder will report.
 */
unsigned readings_take(struct reading readings[MARKS_COUNTERS]);

/* Closes the thread's counters. A later readings_take() opens them again. */
void readings_close(void);
