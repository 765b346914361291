/*
 * The first pass over a rank's streams. libbabeltrace2 takes longer than all else, so it runs only
 * once, and the events wait in a sorter. An event that reports something earlier, such as a flush,
 * adds events at that earlier time.
 */
#pragma once

#include "decode/nanos6/threads.h"
#include "lib/sorter.h"

enum worker_change {
	WORKER_STAYS,
	WORKER_BEGINS, /* the event's thread is a worker from here on */
	WORKER_ENDS
};

/* An event in the sorter. */
struct stored {
	struct event_class *class;
	s32 tid; /* the kernel's, or the low 16 bits for an event of the runtime, or NO_ID */
	int16_t cpu;
	u16 worker_change;
	u8 payload[];
};

_Static_assert(CPUS_LIMIT <= INT16_MAX, "a CPU's number fits a stored event");

#define RUNTIME_LINES \
	BIT(62) /* the sorter's keys from here on are the runtime's, not the kernel's */

/* Fills @threads and @sorter, and finishes the sorter. Returns -1 after reporting an error. */
int nanos6_scan(struct rank *rank, struct runtime_threads *threads, struct sorter *sorter);
