/* One pass over what perf has written: what it lost, and which files the program ran. */
#pragma once

#include "lib/map.h"
#include "record/output.h"
#include "record/tally.h"

struct mapped_file {
	s32 pid;
	const char *path; /* a name */
};

struct review {
	u64 bytes;
	struct tally tally;
	u64 lost_records, lost_by_totals, full_aux_buffers;
	struct map parents; /* by pid */
	VEC(struct mapped_file) files;
};

/* Adds one recording. */
void review_file(struct review *review, const char *path);
/* Stores the symbols of the files that these processes and their descendants mapped. */
void review_store_symbols(const struct review *review, const s32 *pids, size_t count,
			  struct output *output);
static inline bool review_has_loss(const struct review *review)
{
	return review->lost_records || review->lost_by_totals || review->full_aux_buffers;
}

void review_warn_of_loss(const struct review *review);
void review_free(struct review *review);
