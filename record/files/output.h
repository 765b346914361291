/*
 * The recording's files. perf's file begins in a private folder, so that an earlier recording is
 * replaced only once the new one runs. The side data grows in that folder, and is appended to
 * perf's file at the end.
 */
#pragma once

#include <time.h>

#include "lib/formats/side.h"

/* The strings must outlive the output. */
struct output_settings {
	const char *path;
	const char *all_paths; /* a shell pattern for the files of the whole job, or NULL */
	const char *tmpdir; /* for the side data, or NULL */
	bool prefers_memory; /* without a @tmpdir, keep the side data off the disk if possible */
	bool with_marks;
	bool perf_names_files; /* perf adds the time to @path, and may write several files */
};

struct output {
	const char *path, *all_paths;
	char *perf_path; /* the value of perf's -o */
	char *folder;
	char *scratch; /* where the side data grows: @folder, or a folder that @folder links to */
	int side;
	int side_error; /* the errno of the first write that failed */
	u64 appended; /* bytes of side data that were added to perf's files */
	time_t began;
	bool had_earlier; /* a file was at @path when the output was opened */
	VEC(s32) programs; /* the pids given to output_add_program() */
};

/* Makes the private folder. Returns -1 after reporting an error. Call output_close() anyway. */
int output_open(struct output *output, const struct output_settings *settings);
/* Removes what a failed attempt left. Call it before each attempt to start perf. */
void output_prepare(const struct output *output, bool through_sudo);
/* Keeps an earlier recording as .old, and gives this one its name. Returns -1 after an error. */
int output_claim(struct output *output);

/* Adds one record of side data. A failure is reported by output_complete(). */
void output_add(struct output *output, enum side_type type, const void *data, size_t size);
/* Adds a record that holds the string @name, and then @data. */
void output_add_named(struct output *output, enum side_type type, const char *name,
		      const void *data, size_t size);
/* Adds one of the facts in docs/side-data.md, unless @value is NULL. */
void output_add_fact(struct output *output, const char *key, const char *value);
/* Notes a process of the user's program. @rank is -1 outside a parallel job. */
void output_add_program(struct output *output, s32 pid, s32 rank);

/* The files that perf has written: one, unless perf names them itself. The caller frees. */
strings output_files(const struct output *output);
/* Names the folder of an unfinished recording, for a message. */
const char *output_place_of_side_data(const struct output *output);
/* Appends the side data to one of those files. Returns -1 after warning that it could not. */
int output_complete(struct output *output, const char *path);
/* Removes the folder, unless an unfinished recording needs it. */
void output_close(struct output *output, bool keep_folder);
