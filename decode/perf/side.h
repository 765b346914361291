/* Reads the side data that pt-record stores with a perf.data. docs/side-data.md describes it. */
#pragma once

#include "decode/perf/pauses.h"

struct perf_side {
	struct source *source; /* of the recording */
	struct bytes records; /* empty if there is no side data */
	struct mapping *mapping; /* that the records lie in */
	struct mapping file,
		marks_file; /* only if pt-record was killed and left them in its folder */
	bool open_ended; /* it was never finished, so it may end in half a record */
};

/* Looks in @file, and then in pt-record's folder. Returns -1 after reporting an error. */
int perf_side_find(struct perf_side *side, struct source *source, struct perfdata *file);

/* Returns the interned value of a SIDE_FACT that was known from the start, or NULL. */
const char *perf_side_fact(const struct perf_side *side, const char *key);

/* The same as a number, or 0. */
u64 perf_side_number(const struct perf_side *side, const char *key);
/* The same for a fact that is written at the end, which takes a pass over all records. */
u64 perf_side_last_number(const struct perf_side *side, const char *key);

/* Gives the source's node its program, clocks, CPUs and symbols, and fills @formats and @pauses. */
void perf_side_apply(const struct perf_side *side, struct formats *formats, struct pauses *pauses);

/*
 * Adds a source for the program's marks, if it made any. Returns the reader for the recording's
 * PTWRITEs if some of them are marks, else NULL.
 */
struct mark_reader *perf_side_open_marks(struct perf_side *side, source_list *sources);

void perf_side_free(struct perf_side *side);
