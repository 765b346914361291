/* Address spaces: which file a process has where, and so what an address is called. */
#pragma once

#include "model/model.h"

struct place {
	const char *symbol, *object; /* NULL where unknown; @symbol lasts as long as the node */
};

void space_map(struct process *process, const struct map_payload *map);
/* Gives a new process its parent's mappings. */
void space_inherit(struct process *child);
void space_drop(struct process *process);

/* @thread may be NULL. */
struct place space_function(const struct thread *thread, u64 ip);
const char *space_variable(const struct thread *thread, u64 address);
/* The same for a name that the user has not asked for, so a changed binary gets no warning. */
const char *space_variable_if_known(const struct thread *thread, u64 address);

/* What a recording knows about its binaries. Paths are interned; the node takes over @table. */
void objects_expect(struct node *node, const char *path, const struct build_id *id);
void objects_store(struct node *node, const char *path, struct symtab *table);
void objects_free(struct node *node);
