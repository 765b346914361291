/*
 * The names, numbers and colours of C-states, which all views of them share. MWAIT and PT have one
 * encoding, whose names depend on the CPU's model. Only the recording host's cpuidle table ties
 * them together; without it, nothing is guessed.
 */
#pragma once

#include "model/view.h"

#define CSTATE_LABELS LABELS("None", "Unknown"), .unknown = CSTATE_UNKNOWN

struct cstate {
	const char *name;
	u32 depth, index; /* it sorts by these; the index is cpuidle's, or a like number */
	u32 color;
	bool by_hardware;
};

/* By cpuidle's index. */
struct cstate cstate_of_index(const struct node *node, u32 index);
/* By MWAIT hint: the C-state in bits 7:4, the sub-state in 3:0. */
struct cstate cstate_of_hint(const struct node *node, u8 hint);
/* By the C-state alone, as PWRX has it. */
struct cstate cstate_of_core(const struct node *node, u8 cstate);

/* The private state of a view of C-states. It depends only on the nodes, so all views agree. */
struct cstate_numbers {
	struct map by_name;
};

void cstate_numbers_open(void *state, struct model *model);
void cstate_numbers_close(void *state);

#define NUMBERS_CSTATES \
	STATE(struct cstate_numbers), .open = cstate_numbers_open, .close = cstate_numbers_close

/* Labels a C-state on a track of the step's view, and returns its value. Deeper is greater. */
u64 cstate_label(const struct step *step, struct track *track, struct cstate cstate);

/* The same, but only the first use of @key evaluates @cstate. */
#define cstate_keyed(step, track, key, cstate) \
	(track_recall(track, key) ?: track_memorize(track, key, cstate_label(step, track, cstate)))

/* Hooks for "lost" and "resumed", by which a track that PT feeds is unknown in PT's gaps. */
void pt_gap_begins(const struct step *step);
void pt_gap_ends(const struct step *step);
