/* Reads the chunks of definitions: what the ids in marks stand for, and all that is not a mark. */
#pragma once

#include "decode/marks/fibers.h"
#include "decode/marks/jobs.h"
#include "lib/symbols/lines.h"

struct definitions {
	struct mark_reader *reader; /* gets the names, the counters and the PTWRITE sites */
	struct jobs *jobs;
	struct fibers *fibers;
	struct lines lines;
	VEC(struct rank) ranks;
	VEC(struct trait) traits;
	struct map guesses; /* by pid, the time that was last guessed for a chunk without one */
};

/* Takes the @words of a chunk. Ranks and MPI's barriers go to the reader's node. */
void definitions_read(struct definitions *d, const struct marks_chunk *chunk, struct bytes words);
/* Once the node's threads are known, finds the process of each rank. */
void definitions_settle(struct definitions *d, struct owners *owners);
void definitions_free(struct definitions *d);
