/*
 * The program's processes that have a mount namespace of their own, as in a container. Their files
 * are read when the recording ends, so each namespace is held until then.
 */
#pragma once

#include "lib/map.h"
#include "record/process/family.h"

/* How a process sees the world. */
struct process_view {
	const char *root; /* an interned path to its root folder, or NULL if that is ours */
	s32 pid; /* in its own PID namespace */
};

/* All zeros is none. */
struct namespaces {
	struct map views; /* by pid */
	struct map roots; /* by the inode of a namespace */
	id_list descriptors;
};

/* Looks at some processes, and at all that descend from them. */
void namespaces_look(struct namespaces *all, const s32 *pids, size_t count);
/* NULL unless the process was seen in another namespace than ours. */
const struct process_view *namespaces_view(const struct namespaces *all, s32 pid);
void namespaces_close(struct namespaces *all);
