/* Finds the ranks that the program starts, if it is a launcher or a script that runs a launcher. */
#pragma once

#include <sys/types.h>

#include "lib/map.h"
#include "record/files/output.h"

struct job_search {
	pid_t root;
	u64 began, due; /* by CLOCK_MONOTONIC; @due is the time of the next look */
	u64 min_pause;
	struct map found; /* the pids of the ranks */
};

/* @command is the name of the @program, which tells how often to look. */
void job_search_begin(struct job_search *search, pid_t program, const char *command);
/* If a look is due, notes the new ranks in @output. */
void job_search_step(struct job_search *search, struct output *output, u64 now);
void job_search_free(struct job_search *search);
