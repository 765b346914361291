/*
 * Relates perf's clock to the system's clocks. No system call reads perf's clock, so pt-record
 * samples a page fault of its own between two readings of the other clocks.
 */
#pragma once

#include "lib/formats/side.h"
#include "record/host/probe_event.h"

struct clocks {
	struct probe_event faults;
	volatile u8 *page; /* the page that faults; NULL if perf's clock cannot be read */
};

/* Never fails, but may leave perf's clock unreadable. */
void clocks_open(struct clocks *clocks);
/* Reads all the clocks at one instant. perf's clock is 0 if it could not be read. */
struct side_clocks clocks_read(struct clocks *clocks);
void clocks_close(struct clocks *clocks);

/* Whether marks_ticks() is steady, and the same on every CPU. */
bool clocks_have_ticks(void);

/* The kernel's own CLOCK_MONOTONIC_RAW, by which side data is timed, in any time namespace. */
u64 clocks_now(void);
