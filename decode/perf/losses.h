/*
 * The gaps in a recording, as "lost" and "resumed" events. The kernel writes a LOST record when
 * there is room again, so its gap began at the record before it in that CPU's buffer.
 */
#pragma once

#include "decode/cursor.h"
#include "decode/perf/parse.h"

struct losses {
	struct source *source; /* the rest begins as zeros */
	VEC(struct ring) rings; /* by CPU number + 1 */
	VEC(struct gap_edge) edges;
	u64 round_time; /* the latest time as of perf's last round */
	u64 safe_time; /* the same as of the round before, up to which every buffer has been read */
	u64 dropped_samples;
};

/* In the first pass, takes each of the kernel's records that is not damaged. */
void losses_note(struct losses *l, const struct parser *parser, const u8 *record,
		 const struct parsed *parsed);
/* Takes a FINISHED_ROUND record. */
void losses_end_round(struct losses *l);
/* Adds a gap on a CPU, or on all if @cpu is NO_ID. @to is U64_MAX for a gap that never ends. */
void losses_add(struct losses *l, s32 cpu, u64 from, u64 to, struct loss_payload what);
/* Call after the last gap. @cut_short says that the records stop before the recording did. */
void losses_finish(struct losses *l, bool cut_short);

/* Whether the recording has a sample from a CPU. */
bool losses_saw_samples(const struct losses *l, s32 cpu);

/* Adds the cursor that yields the gaps in the second pass. */
void losses_start(const struct losses *l, struct loss_classes classes, heap *cursors);

void losses_free(struct losses *l);
