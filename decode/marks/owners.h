/*
 * Which process or thread wrote a chunk. A pid alone does not say: the kernel hands it out again,
 * and each PID namespace has its own. Nothing here may be asked before the node's threads are
 * known.
 */
#pragma once

#include "model/model.h"

/* What a chunk says of its writer. */
struct origin {
	s32 pid, tid;
	u64 pid_namespace; /* 0 for the recorder's */
	u64 time; /* by the node's clock, a moment at which the writer was alive; or 0 */
};

struct owners {
	struct node *node;
	struct map holders; /* by a tid that was reused, its threads in order of birth */
	struct map unseen; /* processes that perf did not see under their ids */
	struct map names; /* by process */
	struct map namesakes; /* how many processes have each name */
};

/* The thread that had @tid at @time in the recorder's namespace, or NULL. */
struct thread *owners_thread(struct owners *o, s32 tid, u64 time);

/* The writer's process, or NULL if perf did not see it. */
struct process *owners_seen_process(struct owners *o, const struct origin *origin);
/* The same, but a process that perf did not see is added to the node. */
struct process *owners_process(struct owners *o, const struct origin *origin);

/* Whether some other process may have the pid of @origin. */
bool owners_share_pid(const struct owners *o, const struct origin *origin);

/* The name under which a process's rows of fibers and jobs are grouped. No two have the same. */
const char *owners_name(struct owners *o, const struct process *process);

/* The order of processes' rows. */
static inline int owners_compare(const struct process *a, const struct process *b)
{
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->serial, b->serial);
}

void owners_free(struct owners *o);
