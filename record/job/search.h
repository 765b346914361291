/* Finds the ranks that the program starts, where it is a launcher or a script that runs one. */
#pragma once

#include "lib/map.h"
#include "record/capture/capture.h"

struct job_search {
	pid_t root;
	u64 began, min_pause, due; /* by CLOCK_MONOTONIC */
	struct map found; /* pids */
};

void job_search_begin(struct job_search *search, pid_t program, const char *command);
/* Adds new ones to the recording, if it is time to look. */
void job_search_step(struct job_search *search, struct capture *capture, u64 now);
void job_search_free(struct job_search *search);
