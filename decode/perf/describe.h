/* What the feature sections of a perf.data say about the host, and about how perf was run. */
#pragma once

#include "decode/perf/side.h"

struct description {
	struct node *node;
	enum host_clock clock; /* that times the records */
	bool per_task; /* the events follow some processes, not CPUs */
	bool cpus_chosen; /* by -C */
	u64 least_ring; /* no CPU's buffer has fewer bytes; 0 if -m was not given */
};

/* @first is the first event that perf opened, or NULL. */
struct node_identity perf_identity(const struct perfdata *file, const struct perf_event_attr *first,
				   const struct perf_side *side);

/* Finds or adds the recording's node, and gives it its CPUs, build ids and program. */
struct description perf_describe(const struct perfdata *file, const struct perf_event_attr *first,
				 const struct perf_side *side, const struct opening *opening);
