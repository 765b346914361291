/* A rank's side of a node that several share: it runs its program, and another process records. */
#pragma once

#include "record/options.h"
#include "record/process/program.h"

enum rank_outcome {
	RANK_DONE,
	RANK_FAILED,
	RANK_TOO_LATE, /* the recorder was ending; the program is still held */
};

/*
 * Joins the recorder at the other end of @link, and runs the program to its end. The node's last
 * rank also waits until the file is complete.
 */
enum rank_outcome job_rank_run(int link, int signals, const struct record_options *options,
			       struct program *program, strings *environment);
