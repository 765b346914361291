/* From what a sample holds to its call stack. */
#pragma once

#include "lib/symbols/address_space.h"

#define CALL_STACK_LIMIT 1024 /* frames, without those that are inlined */

enum stack_end {
	STACK_WHOLE,
	STACK_CUT, /* its outermost frames are missing */
	STACK_UNRECORDED, /* the sample has only its own address */
};

struct call_frame {
	u64 address; /* in the process; for a caller, that of its next instruction */
	const struct code_site *site; /* NULL if nothing is mapped there */
};

struct call_stack {
	enum stack_end end;
	size_t n;
	struct call_frame frames[CALL_STACK_LIMIT]; /* the innermost first */
};

/* @sample is NULL for a sample that has only @ip. */
void unwind(struct call_stack *stack, struct objects *objects, struct address_space *space, u64 ip,
	    const struct sample_stack *sample);
