/* The file NAME.prv or NAME.prv.gz, which is a timeline's stream of records as text. */
#pragma once

#include <time.h>

#include "model/timeline/timeline.h"

struct prv_header {
	time_t date;
	const char *communicators; /* what ends the first line, and the lines for them; or NULL */
};

/* Starts an atomic file, once the timeline has its rows. Returns NULL after reporting an error. */
struct output *prv_records_open(const char *path, const struct timeline *timeline,
				struct prv_header header);

/* For those who add lines to the output's sink themselves. The caller frees the rows. */
struct prv_row *prv_rows_new(const struct layout *layout);
/* Appends the lines of some records, which are all whole. */
void prv_print(const struct prv_row *rows, const struct record *records, size_t count, buffer *out);

/* The NAME in such a path, interned. */
const char *prv_stem(const char *path);
