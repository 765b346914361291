/*
 * The program's processes that see other files than ours, as in a container. Their files may be
 * gone when the recording ends, and a descriptor that is kept would make their unmounts fail. So
 * the files are copied while they run.
 */
#pragma once

#include "lib/map.h"
#include "record/process/family.h"

/* How a process sees the world. */
struct process_view {
	const char *root; /* the interned path of a folder with the copies, or NULL */
	s32 pid; /* in its own PID namespace */
};

/* All zeros is none. */
struct namespaces {
	struct map views; /* by pid */
	struct map seen; /* the interned paths of the copies, whether or not they were made */
	u64 copied; /* bytes */
};

/* Looks at some processes, and at all that descend from them. Copies go under @folder. */
void namespaces_look(struct namespaces *all, const char *folder, const s32 *pids, size_t count);
/* NULL unless the process was seen to have other files than ours. */
const struct process_view *namespaces_view(const struct namespaces *all, s32 pid);
void namespaces_free(struct namespaces *all);
