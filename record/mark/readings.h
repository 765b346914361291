/* SPDX-License-Identifier: MIT */
/* Each thread's own counters, for pt-record --region-counters. */
#pragma once

#include "lib/formats/marks.h"

struct reading {
	uint64_t id, increase;
};

/*
 * What the thread has counted since its last call, which for the first is nothing. Returns how
 * many there are: none after a failure, which is counted for the recorder to report.
 */
unsigned readings_take(struct reading readings[MARKS_COUNTERS]);

/* Closes the thread's counters. It may open them again. */
void readings_let_go(void);
