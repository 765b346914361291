/*
 * Simulated ranks and fibers, and their rows. A fiber for which Paraver has no row is *folded*: it
 * borrows a shared row while it runs or has a region open.
 */
#pragma once

#include "model/model.h"

/* The fibers of one process. */
struct process_fibers {
	size_t n_idle;
	/* Those that a gap has something to take from: they are new, or have run since the last. */
	VEC(struct fiber *) known;
};

struct fiber {
	const char *name;
	struct process *process;
	struct process_fibers *siblings;
	size_t order; /* of its row, among the node's fibers */
	struct thread *thread; /* that runs it, or NULL */
	struct lane *own; /* has no row if the fiber is folded */
	struct lane *lane; /* that has its values now: its own, or that of a shared row */
	bool is_known; /* it is in that list of its siblings */
	bool turned_away; /* it has found every shared row taken */
};

/* Adds the fiber that @name stands for in @process, unless there is one. It has no lane yet. */
void fiber_add(struct mark_name *name, struct process *process);

/* The fiber that @name stands for in @process. NULL if @name is NULL or names no fiber. */
struct fiber *fiber_of(const struct mark_name *name, const struct process *process);

void fiber_enter(struct fiber *fiber, struct thread *thread);
void fiber_leave(struct fiber *fiber);

/* NULL if the process has none. */
static inline struct process_fibers *fibers_in(const struct process *process)
{
	return map_ptr(&process->node->marks.fibers_by_process, (uintptr_t)process);
}

/* Leaves only the idle fibers in the list of those that are known, in the order of their rows. */
void fibers_begin_loss(struct process_fibers *fibers);
/* Empties that list, and takes back the shared rows. */
void fibers_end_loss(struct process_fibers *fibers);

/* Gives a shared row to a folded fiber that is about to run. If none is free, that is loss. */
void fiber_take_row(struct fiber *fiber);
/* Takes the shared row from a fiber that does not run, unless it has a region open. */
void fiber_yield_row(struct fiber *fiber);

void fibers_free_all(struct node *node);
