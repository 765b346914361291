/* Several recordings of one node: the times that none of them saw, and what two would both draw. */
#pragma once

#include "decode/perf/input.h"

typedef VEC(struct perf_input *) perf_input_list;

/*
 * Adds to @sources the gaps between the recordings of each node. Returns -1 after reporting that
 * two of them repeat each other's events.
 */
int same_node_compare(const perf_input_list *all, source_list *sources);
