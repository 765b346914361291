/* One pass over what perf has written: its size, its losses, and the records about code. */
#pragma once

#include "lib/formats/perfattr.h"
#include "lib/map.h"
#include "record/files/event_sizes.h"
#include "record/files/output.h"

/* A mapping, a fork, an exec, or a sample whose address or stack pt-report will name. */
struct code_record {
	u64 time;
	size_t order; /* in the scan */
	struct stretch record;
	const struct perf_event_attr *attr; /* of a sample */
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
	VEC(struct code_record) code;
	struct map remapped; /* by pid: where in `code` its mappings last changed */
	struct map sampled; /* the addresses of the samples in `code` that have no stack */
	bool has_stacks;

	VEC(struct perfdata *) files;
	VEC(struct perf_event_attr *) attrs;
	struct map named_events; /* by id: the attrs of the events that make such samples */
	struct places sample,
		trailer; /* perf has the id and the time in one place for all events */
};

/* Adds one of perf's files to the scan, which keeps it open. */
void postscan_file(struct postscan *scan, const char *path);
/* Whether a process is one of the output's programs, or descends from one. */
bool postscan_is_in_program(const struct postscan *scan, const struct output *output, s32 pid);

static inline bool postscan_has_loss(const struct postscan *scan)
{
	return scan->lost_records || scan->lost_by_totals || scan->full_aux_buffers;
}

/* Warns of lost records and full PT buffers, if there were any. */
void postscan_warn_of_loss(const struct postscan *scan);
void postscan_free(struct postscan *scan);
