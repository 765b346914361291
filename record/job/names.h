/* Names the output so that no other rank or node of a job writes the same file. */
#pragma once

#include "record/job/job.h"

/* Both are interned. */
struct job_output {
	const char *path; /* of this process's file */
	const char *all_paths; /* a shell pattern for the whole job's files; NULL outside a job */
};

/* Whether every % in @pattern begins %h, %r or %%. */
bool job_pattern_is_valid(const char *pattern);

/*
 * Expands the pattern of -o for a file that is @for_node, or else for one rank. If the pattern
 * would not keep the files apart, %h or %r is added, with a note unless @quiet.
 */
struct job_output job_name_output(const char *given, const struct job *job, bool for_node,
				  bool quiet);
