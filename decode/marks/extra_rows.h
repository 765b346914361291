/* The rows that marks add for what is not a thread. */
#pragma once

#include "model/model.h"

/* The name under which a process's rows of fibers and jobs are grouped. */
const char *extra_rows_process_name(const struct node *node, s32 pid);

/* Gives a row to each of the node's fibers that has none. Call once its threads are known. */
void extra_rows_add_fibers(struct node *node);
