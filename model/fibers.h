/*
 * Simulated ranks and fibers, and their rows. A fiber for which Paraver has no row is *folded*: it
 * borrows a shared row while it runs or has a region open.
 */
#pragma once

#include "model/model.h"

struct fiber {
	const char *name;
	struct process *process;
	struct thread *thread; /* that runs it, or NULL */
	struct lane *own; /* has no row if the fiber is folded */
	struct lane *lane; /* that has its values now: its own, or that of a shared row */
	bool turned_away; /* it has found every shared row taken */
};

/* Adds the fiber that @name stands for in @process, unless there is one. It has no lane yet. */
void fiber_add(struct mark_name *name, struct process *process);

/* The fiber that @name stands for in @process. NULL if @name is NULL or names no fiber. */
struct fiber *fiber_of(const struct mark_name *name, const struct process *process);

/* Gives a shared row to a folded fiber that is about to run. If none is free, that is loss. */
void fiber_take_row(struct fiber *fiber);
/* Takes the shared row from a fiber that does not run, unless it has a region open. */
void fiber_yield_row(struct fiber *fiber);

void fibers_free_all(struct node *node);
