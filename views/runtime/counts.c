/* How many tasks and workers a process has in each state, on its first row. */
#include "model/runtime.h"

#define AMOUNT (ON_THREADS | TRACK_QUANTITY)

static const struct track_spec counts[RUNTIME_COUNTS] = {
	[TASKS_CREATED] = { TYPE_TASKS_CREATED, "tasks-created", "Number of Created Tasks",
			    AMOUNT },
	[TASKS_BLOCKED] = { TYPE_TASKS_BLOCKED, "tasks-blocked", "Number of Blocked Tasks",
			    AMOUNT },
	[TASKS_RUNNING] = { TYPE_TASKS_RUNNING, "tasks-running", "Number of Running Tasks",
			    AMOUNT },
	[THREADS_ALIVE] = { TYPE_THREADS_CREATED, "threads-created", "Number of Created Threads",
			    AMOUNT },
	[THREADS_RUNNING] = { TYPE_THREADS_RUNNING, "threads-running", "Number of Running Threads",
			      AMOUNT },
	[THREADS_BLOCKED] = { TYPE_THREADS_BLOCKED, "threads-blocked", "Number of Blocked Threads",
			      AMOUNT },
};

/* Shows the three counts of tasks or of threads. The memo is the first of them. */
static void show(const struct step *step)
{
	struct process *process = step->thread ? step->thread->process : NULL;

	for (u64 i = step->binding->memo;
	     process && process->runtime && i < step->binding->memo + 3; i++)
		chan_set(view_track(step, i), &process->lane, process->runtime->counts[i]);
}

static const struct hook hooks[] = {
	{ "runtime:*task_create_enter", show, .value = TASKS_CREATED },
	{ "runtime:task_create", show, .value = TASKS_CREATED },
	{ "runtime:task_start", show, .value = TASKS_CREATED },
	{ "runtime:task_block", show, .value = TASKS_CREATED },
	{ "runtime:task_unblock", show, .value = TASKS_CREATED },
	{ "runtime:*task_pause", show, .value = TASKS_CREATED },
	{ "runtime:task_end", show, .value = TASKS_CREATED },
	{ "runtime:thread_*", show, .value = THREADS_ALIVE },
	ON_STACK_UNKNOWN(show, .value = TASKS_CREATED),
	{ "task:exit", show, .value = TASKS_CREATED, .if_recorded = RUNTIME_BY_MARKS },
	{ "task:exit", show, .value = THREADS_ALIVE, .if_recorded = RUNTIME_BY_MARKS },
};

const struct view view_counts = {
	"the numbers of created, blocked and running tasks and workers",
	HOOKS(hooks),
	TRACKS(counts),
};
