/* Which object a process has where. */
#pragma once

#include "lib/symbols/objects.h"

/* Processes share one until one of them changes it. NULL is an empty one. */
struct address_space;

void address_space_map(struct address_space **shared, struct load_segment where,
		       struct object *object);
/* Makes *@space the same as @other, which may be NULL. */
void address_space_share(struct address_space **space, struct address_space *other);
/* The same for a new process, whose generated code has a map of its own from then on. */
void address_space_fork(struct address_space **child, struct address_space *parent,
			struct objects *objects, s32 pid);

/* An address as an object's own file has it. */
struct located {
	struct object *object; /* NULL if nothing is mapped there */
	u64 address;
};

struct located address_space_locate(struct address_space *space, u64 address);
/* The symbol of the global variable at @address, or NULL. */
const char *address_space_variable(struct address_space *space, u64 address, bool may_warn);
