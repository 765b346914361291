/* What an address in a thread's process is called. */
#pragma once

#include "lib/symbols/unwind.h"
#include "model/model.h"

/* The files, JITs and kernel whose code runs on a node. */
struct objects *node_objects(struct node *node);

void space_map(struct process *process, const struct code_map *map);
/* Gives a new process its parent's mappings. */
void space_inherit(struct process *child);
void space_drop(struct process *process);

/* A symbol as the user wants it shown, interned. @symbol may be NULL, and must last. */
const char *space_name(struct model *model, const char *symbol);

/* Below, @thread may be NULL, and names are interned or NULL. */
struct place {
	const char *function, *object;
};

struct place space_function(struct node *node, const struct thread *thread, u64 ip);
const char *space_variable(const struct thread *thread, u64 address);
/* The same for a name that the user has not asked for, so a changed binary gets no warning. */
const char *space_variable_if_known(const struct thread *thread, u64 address);

/* The call stack of an event, which has at least one frame. */
void space_unwind(struct call_stack *stack, const struct event *event, const struct thread *thread);
