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

/* The NAME in such a path, interned. */
const char *prv_stem(const char *path);
