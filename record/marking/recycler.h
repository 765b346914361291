/*
 * Under a flight recorder, hands the chunks of threads that have ended to new threads. libptmark
 * asks for that whenever its threads have taken another MARKS_RECYCLE_STEP bytes.
 */
#pragma once

#include "lib/formats/marks.h"
#include "lib/map.h"
#include "lib/mem.h"

/* All zeros is a new one. */
struct recycler {
	struct map ended; /* by pid and tid: when the thread was first found to have ended */
	struct map defined; /* the ids that have a definition in a chunk that stays */
	struct map staying; /* the offsets of those chunks */
	VEC(u64) spare[SPARE_KINDS]; /* the offsets that the control page has no room for yet */
	u64 most_alive; /* bytes that living threads have held at once */
	u64 notice; /* 1 + the offset of the chunk that says since when no marks are missing, or 0
		     */
};

/* Looks through the marks in the file @fd, and refills the spare chunks of @control. */
void recycler_run(struct recycler *r, struct marks_control *control, int fd);
void recycler_free(struct recycler *r);
