/* Cuts a kept stream into runs, one for each slice of time, and merges the runs of one slice. */
#pragma once

#include "report/cluster/kept.h"
#include "report/cluster/labels.h"

#define ROOT_RUN 0 /* in place of a node's number */

struct run {
	const struct record *at, *end;
	u32 node;
};

typedef VEC(struct run) run_list;
typedef VEC(struct record) record_list;

struct cutter {
	struct journal_reader reader;
	const struct renumbering *numbers; /* or NULL */
	u32 node;
	record_list records; /* of the latest cut */
	run_list runs;
};

/* Reads on, and replaces its runs by one for each of @ends, with the records before that time. */
void cutter_cut(struct cutter *cutter, const u64 *ends, size_t count);
void cutter_free(struct cutter *cutter);

/*
 * Replaces @merged by the records of all runs, in the order of time and then of nodes. Those of the
 * root stand where the nodes have marked their places, or else after all of their time.
 */
void weave(const run_list *runs, record_list *merged);
