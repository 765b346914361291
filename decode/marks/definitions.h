/* Reads the chunks of definitions: what the ids in marks stand for, and all that is not a mark. */
#pragma once

#include "decode/marks/jobs.h"
#include "lib/symbols/lines.h"

struct definitions {
	struct mark_reader *reader; /* gets the names, the counters and the PTWRITE sites */
	struct jobs *jobs;
	struct lines lines;
};

/* Takes the @words of a chunk. Ranks and MPI's barriers go to the reader's node. */
void definitions_read(struct definitions *d, const struct marks_chunk *chunk, struct bytes words);
void definitions_free(struct definitions *d);
