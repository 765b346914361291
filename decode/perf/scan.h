/* The first pass over a perf.data: it finds the threads, the sorted runs, the PT and the gaps. */
#pragma once

#include "decode/perf/input.h"

/* Gives the input its node, and warns of any damage. Returns -1 after reporting an error. */
int perf_scan(struct perf_input *in, const struct opening *opening);
