/* One pass over what perf has written: its size, its losses, and the files that were mapped. */
#pragma once

#include "lib/map.h"
#include "record/files/event_sizes.h"
#include "record/files/output.h"

struct process_file {
	s32 pid;
	const char *path; /* interned */
};

/* All zeros is an empty scan. */
struct postscan {
	u64 bytes;
	struct event_sizes sizes;
	u64 lost_records; /* as LOST records count them */
	u64 lost_by_totals; /* the same losses, as the LOST_SAMPLES totals count them */
	u64 full_aux_buffers;
	struct map parents; /* from a pid to its parent's */
	struct map threads; /* by pid: how many have begun, less how many have ended */
	VEC(struct process_file) files;
};

/* Adds one of perf's files to the scan. */
void postscan_file(struct postscan *scan, const char *path);
/* Whether a process is one of the output's programs, or descends from one. */
bool postscan_is_in_program(const struct postscan *scan, const struct output *output, s32 pid);
/* Stores the symbols of the files that the output's programs and their descendants mapped. */
void postscan_store_symbols(const struct postscan *scan, struct output *output);

static inline bool postscan_has_loss(const struct postscan *scan)
{
	return scan->lost_records || scan->lost_by_totals || scan->full_aux_buffers;
}

/* Warns of lost records and full PT buffers, if there were any. */
void postscan_warn_of_loss(const struct postscan *scan);
void postscan_free(struct postscan *scan);
