/* Which CPUs and threads get rows, in what order and under what names. */
#pragma once

#include "model/model.h"

/*
 * Asks for a row in an application after the threads'. Call it before rows_assign(). Applications,
 * their tasks and the rows come in the order in which they were first named. The model owns the
 * lane, which takes the same tracks as a thread's. If Paraver has no room, the lane's row stays 0.
 */
struct lane *rows_add_extra(struct node *node, const char *application, const char *task,
			    const char *name);

/*
 * The same for a fiber of the process that has the name @task. If the lane's row stays 0, the node
 * gets shared rows for such fibers; see model/fibers.h.
 */
struct lane *rows_add_fiber(struct node *node, const char *task, const char *name);

/* Numbers the nodes anew: by their lowest rank, else by name, with node9 before node10. */
void rows_order_nodes(struct model *model);

/* How many rows there would be without a limit. */
size_t rows_wanted(const struct model *model, bool all_threads);
/* Warns if some nodes' threads get no rows because the program is known only on others. */
void rows_check_program(const struct model *model, bool all_threads);

/*
 * Fills the timeline's layout. If that is for Paraver, and there are more threads than it can hold,
 * those that begin latest take turns on shared rows. Returns -1 after reporting an error.
 */
int rows_assign(struct model *model, bool all_threads, bool for_paraver);

/* Gives a node so many rows for its folded fibers. rows_assign() does so where it must. */
void rows_add_shared_fibers(struct node *node, size_t count);

/* A folded thread gets a shared row when it first appears, and releases it when it dies. */
void rows_share(struct thread *thread);
void rows_release(struct node *node, struct thread *thread);

/* What stands before a process's name: its rank, and its host if there are several. Or "". */
const char *rows_process_prefix(const struct process *process);

/* The name that a thread's row has, or would have. It is interned. */
const char *rows_thread_name(const struct thread *thread);
