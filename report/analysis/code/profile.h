/* Adds up amounts by function, from amounts by stack. All of this is for an analysis's finish step.
 */
#pragma once

#include "model/stacks.h"
#include "report/analysis/trace.h"

struct function_time {
	u32 function;
	u64 self; /* with what is inlined in it, as perf report has it */
	u64 total; /* with all that it calls; a recursive call counts once */
	u64 last_stack; /* the serial number of the last stack that has added to the total */
};

/* All zeros but for the stacks is an empty one. */
struct profile {
	const struct stacks *stacks;
	VEC(struct function_time) functions;
	struct map places; /* by function: 1 + its place in that list */
	u64 all, cut; /* of all stacks, and of those that were cut short */
	u64 n_stacks;
};

void profile_add(struct profile *profile, u32 stack, u64 amount);
/* Adds the periods of a ledger's samples. */
void profile_add_samples(struct profile *profile, const struct map *ledger);
/* Puts the most self time first. Nothing may be added after that. */
void profile_sort(struct profile *profile);
void profile_free(struct profile *profile);

/* The ns for each unit of a sample's period, or 0 if the recording cannot tell. */
double sample_ns(const struct trace *trace);

/* A frame, and how much of some amounts by stack it has. */
struct top_frame {
	const struct stack_frame *frame; /* NULL if there is none */
	u64 amount, all;
};

/* @pick gives the part of a stack whose innermost frame counts for it, or 0, as stack_site() does.
 */
struct top_frame top_frame(const struct stacks *stacks, const struct map *by_stack,
			   u32 (*pick)(const struct stacks *stacks, u32 stack));

/*
 * A clause like " at relax (solver.c:12)" for the site that has most of some amounts by stack. It
 * is "" if none has a third.
 */
const char *site_clause(const struct trace *trace, const char *lead, const struct map *by_stack);
/* The same for one stack, which may be 0. */
const char *stack_clause(const struct trace *trace, const char *lead, u32 stack);
