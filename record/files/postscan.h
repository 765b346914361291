/* One pass over what perf has written: what it lost, and which files the program ran. */
#pragma once

#include "lib/map.h"
#include "record/files/output.h"
#include "record/files/event_sizes.h"

struct mapped_file {
	s32 pid;
	const char *path; /* a name */
};

struct postscan {
	u64 bytes;
	struct event_sizes sizes;
	u64 lost_records, lost_by_totals, full_aux_buffers;
	struct map parents; /* by pid */
	VEC(struct mapped_file) files;
};

/* Adds one recording. */
void postscan_file(struct postscan *scan, const char *path);
/* Stores the symbols of the files that these processes and their descendants mapped. */
void postscan_store_symbols(const struct postscan *scan, const s32 *pids, size_t count,
			    struct output *output);
static inline bool postscan_has_loss(const struct postscan *scan)
{
	return scan->lost_records || scan->lost_by_totals || scan->full_aux_buffers;
}

void postscan_warn_of_loss(const struct postscan *scan);
void postscan_free(struct postscan *scan);
