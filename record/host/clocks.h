/*
 * perf's clock against the system's. No call reads it, so pt-record samples a page fault of its
 * own, between two readings of the others.
 */
#pragma once

#include "lib/formats/side.h"
#include "record/host/probe_event.h"

struct clocks {
	struct probe_event faults;
	volatile u8 *page; /* NULL if there is no way to read perf's clock */
};

void clocks_open(struct clocks *clocks);
/* perf's clock is 0 in the result if it could not be read. */
struct side_clocks clocks_read(struct clocks *clocks);
void clocks_close(struct clocks *clocks);

/* Whether marks_ticks() is steady, and the same on every CPU. */
bool clocks_have_ticks(void);
