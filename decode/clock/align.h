/* Puts all nodes on one clock, that of the first input. docs/clusters.md says how. */
#pragma once

#include "decode/source.h"

/* One --offset. */
struct host_offset {
	const char *host; /* a name, or a shell pattern */
	s64 ns;
};

typedef VEC(struct host_offset) host_offsets;

struct align_settings {
	const char *first_input; /* the path of the source whose clock times the trace */
	const host_offsets *offsets;
};

struct aligner {
	const struct source *first;
	const struct node *reference; /* its node; NULL in a model that lacks it */
	s64 offset; /* by which --offset has moved that */
	struct curve to_trace; /* from the realtime clock that the nodes share */
};

/*
 * Fills in each node's alignment, and says on stderr how exact it is. Call once the nodes have
 * their final numbers. Returns -1 after reporting an error.
 */
int align_nodes(struct aligner *a, struct model *model, const source_list *sources,
		struct align_settings settings);
void align_free(struct aligner *a);

/* align_time() for a node that is not the reference. */
u64 align_other_time(struct aligner *a, const struct node *node, u64 time);

/* A node's time as the trace's. It never falls as @time rises, and only 0 becomes 0. */
static inline u64 align_time(struct aligner *a, const struct node *node, u64 time)
{
	return likely(node == a->reference) ? time : align_other_time(a, node, time);
}

/* The inverse: the node's latest time that does not come after @trace_time. */
u64 align_back(struct aligner *a, const struct node *node, u64 trace_time);
