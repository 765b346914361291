/*
 * Stalls: work that the kernel makes a thread do, such as reclaiming memory, during which the
 * thread may run, sleep and wait for a CPU by turns. A view draws each kind on the thread's row, as
 * a labelled value that is 0 outside the stall.
 *
 * A line in this table gives a kind of stall its place in every ledger, its column in the tables of
 * regions, instances and threads, its cause of a slow instance, and its finding.
 */
#pragma once

#include "lib/formats/needs.h"
#include "model/timeline/types.h"

static const struct stall_kind {
	u32 type;
	enum need need;
	const char *key; /* in JSON; the key of its column has "_ns" added */
	const char *title; /* of its column */
	const char *subject; /* of the sentence "... held up the program" */
	const char *next_step;
} stall_kinds[] = {
	{ TYPE_STALL, NEED_STALLS, "memory_stall", "Memory stalls",
	  "reclaim and compaction of memory", "Give it more memory, or raise its cgroup's limit" },
};

#define STALL_KINDS COUNT(stall_kinds)
