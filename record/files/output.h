/*
 * The recording's files. perf's begins in a private folder, so that an earlier recording is
 * touched only once the new one runs. The side data grows there, and is appended at the end.
 */
#pragma once

#include "lib/formats/side.h"
#include "record/options.h"

struct output {
	const char *path;
	char *perf_path; /* what perf is told */
	char *folder;
	char *scratch; /* where the side data grows: the folder, or one that it has links to */
	int side;
	int side_error; /* the errno of the first write that failed */
	u64 appended; /* bytes of it, to the finished files */
	time_t began;
	bool had_earlier; /* a file was at the path by then */
};

/* Those that return int report an error and return -1. */
int output_open(struct output *output, const struct record_options *options);
/* Call before each attempt to start perf. */
void output_prepare(const struct output *output, bool through_sudo);
/* Keeps an earlier recording as .old, and gives this one its name. */
int output_claim(struct output *output);

/* Adds one record of side data. */
void output_add(struct output *output, enum side_type type, const void *data, size_t size);
/* The same for a string and what follows it. */
void output_add_named(struct output *output, enum side_type type, const char *name,
		      const void *data, size_t size);

/* The files that perf has written: one, unless it names them itself. */
strings output_files(const struct output *output);
/* Appends the side data to one of them. */
int output_complete(struct output *output, const char *path);
/* Removes the folder, unless an unfinished recording needs it. */
void output_close(struct output *output, bool keep_folder);
