/* One run of the inputs through the model and the views, into the analyses and the outputs. */
#pragma once

#include "report/options.h"

enum purpose {
	TO_WRITE, /* the outputs that the user asked for */
	TO_WRITE_REST, /* those of them that a run within Paraver's limit on rows has left */
	TO_FIND_REGION, /* a prepass, which writes nothing */
	TO_LOOK_AHEAD, /* a prepass for an output that must know the end before the beginning */
	TO_BE_BASELINE, /* the inputs are another run's, of which only the tables are wanted */
};

/* What the runs of one conversion have found. */
struct pipeline_results {
	struct tables tables; /* of the latest run */
	struct prepass prepass;
	struct tables baseline;
	enum judgement judgement; /* of --fail-above */
};

/*
 * --text and --summary go to the descriptor @out. Returns -1 after reporting an error; earlier
 * outputs are then untouched.
 */
int pipeline_run(const struct report_options *options, enum purpose purpose, int out,
		 struct pipeline_results *results);
