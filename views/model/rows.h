/* Which CPUs and threads get rows, in what order and under what names. */
#pragma once

#include "views/model/model.h"

/*
 * Fills the timeline's layout. If there are more threads than Paraver can hold, those that begin
 * latest take turns on shared rows.
 */
int rows_assign(struct model *model, bool all_threads);

/* A folded thread borrows a shared row when it first appears, and returns it when it dies. */
void rows_lend(struct thread *thread);
void rows_take_back(struct node *node, struct thread *thread);
