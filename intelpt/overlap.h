/* Snapshots and AUX samples are windows on one trace that start anywhere and may overlap. */
#pragma once

#include "intelpt/stream.h"

/*
 * Trims windows, given in the order they were taken, so that no byte appears twice, and marks the
 * gaps between them. Those that add nothing are dropped. Returns how many are left.
 */
size_t overlap_remove(struct pt_span *windows, size_t count);
