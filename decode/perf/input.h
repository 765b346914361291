/*
 * A perf.data as a source. Only the files that run its passes see the whole of it: input.c opens
 * it, scan.c is the first pass, same_node.c compares it with others, and merge.c is the second
 * pass.
 */
#pragma once

#include "decode/accounts/stored.h"
#include "decode/perf/losses.h"
#include "decode/perf/merge.h"
#include "decode/perf/pauses.h"
#include "decode/perf/runs.h"
#include "decode/perf/side.h"

struct perf_input {
	struct source source;
	struct perfdata file;
	struct perf_side side;
	struct parser parser;

	/* What the first pass has found. */
	u64 from, to; /* when the recording was on, as far as its records show */
	struct runs runs;
	struct losses losses;
	struct pauses pauses;
	struct aux *aux; /* NULL without PT */
	struct decoded *decoded; /* NULL unless perf decodes PT */
	bool marks_in_pt;
	struct stored_accounts accounts;

	struct merge merge;
};
