/* A rank's side of a node that several share: it runs its program, and another process records. */
#pragma once

#include "record/process/program.h"

struct job_rank {
	s32 number;
	int link; /* to the node's recorder */
	int signals; /* from signals_catch() */
	bool takes_signals; /* SIGUSR1 and SIGUSR2 go to the recorder, not to the program */
	struct program *program;
	strings *environment; /* for the program; the recorder adds to it */
};

enum rank_outcome {
	RANK_DONE,
	RANK_FAILED,
	RANK_TOO_LATE, /* the recorder was ending; the program is still held */
};

/*
 * Joins the recorder, and runs the program to its end. The node's last rank also waits until the
 * file is complete.
 */
enum rank_outcome job_rank_run(const struct job_rank *rank);
