/*
 * Every call stack of a conversion, as one tree, so that a record can carry a stack as an id.
 * Outputs and analyses may read the tree only once the timeline is closed.
 */
#pragma once

#include "lib/symbols/unwind.h"
#include "model/hook.h"

#define STACK_BITS 24 /* of an id */

/* The first functions stand for what is no function. */
enum {
	FUNCTION_UNMAPPED, /* an address at which nothing is known to be mapped */
	FUNCTION_CUT, /* the outermost frame of a stack that was cut short */
};

/* Its strings are interned, and NULL where unknown. The unnamed code of an object is one function.
 */
struct function {
	const char *name;
	const char *object; /* without its folder */
	const char *source; /* "file:line" */
	bool in_kernel;
};

enum frame_owner {
	OWNED_BY_PROGRAM, /* or by a library that does the program's own work */
	OWNED_BY_RUNTIME, /* of a language, of OpenMP or of MPI */
	OWNED_BY_C_LIBRARY,
	OWNED_BY_KERNEL,
	OWNED_BY_NOBODY,
};

struct stack_frame {
	u32 function;
	u8 owner; /* enum frame_owner */
	bool is_inlined;
	/* "file:line". To keep the tree small, only a stack's innermost frame and its site have
	 * one. */
	const char *line;
};

/* A stack is its innermost frame, and the stack of its caller. The id 0 is the empty stack. */
struct stack {
	u32 caller, frame;
};

struct stacks {
	VEC(struct function) functions;
	VEC(struct stack_frame) frames;
	VEC(struct stack) all; /* by id; a caller comes before what it calls */

	struct map function_ids, frame_ids, stack_ids;
	struct map frames_by_site; /* a key_pair() of the frame with its line, and that without */
	struct call_stack unwound;
	VEC(u64) pending;
	bool is_full;
};

/* Unwinds the step's event, and returns the id of its stack. */
u32 stacks_take(const struct step *step);
typedef VEC(u32) id_list;

/* Adds another tree, whose strings are of this context. Returns the new id of each of its stacks.
 */
id_list stacks_merge(struct model *model, const struct stacks *other);
void stacks_free(struct stacks *stacks);

static inline const struct stack_frame *stack_frame(const struct stacks *stacks, u32 stack)
{
	return &stacks->frames.at[stacks->all.at[stack].frame];
}

static inline u32 stack_caller(const struct stacks *stacks, u32 stack)
{
	return stacks->all.at[stack].caller;
}

/* The same without the functions that are inlined at its end. */
u32 stack_not_inlined(const struct stacks *stacks, u32 stack);
/*
 * A stack's site is where the program asked for what the stack does: its innermost frame of the
 * program's, or else of a runtime's, or else of the C library's. Returns the stack up to that, or
 * 0.
 */
u32 stack_site(const struct stacks *stacks, u32 stack);

/* A function's name, or else its object's in brackets. It is interned. */
const char *function_label(const struct stacks *stacks, u32 function);
/* A frame's function, and its line if it has one, as in "relax (solver.c:12)". */
const char *frame_label(const struct stacks *stacks, const struct stack_frame *frame);
