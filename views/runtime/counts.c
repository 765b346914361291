/* How many tasks and workers a process has in each state, on its first row. */
#include "model/runtime.h"

#define AMOUNT (ON_THREADS | TRACK_QUANTITY)

static struct track counts[RUNTIME_COUNTS] = {
	[TASKS_CREATED] = { 6400019, "tasks-created", "Number of Created Tasks", AMOUNT },
	[TASKS_BLOCKED] = { 6400020, "tasks-blocked", "Number of Blocked Tasks", AMOUNT },
	[TASKS_RUNNING] = { 6400021, "tasks-running", "Number of Running Tasks", AMOUNT },
	[THREADS_ALIVE] = { 6400022, "threads-created", "Number of Created Threads", AMOUNT },
	[THREADS_RUNNING] = { 6400023, "threads-running", "Number of Running Threads", AMOUNT },
	[THREADS_BLOCKED] = { 6400024, "threads-blocked", "Number of Blocked Threads", AMOUNT },
};

/* The memo is the first of three. */
static void show(const struct step *step)
{
	struct process *process = step->thread ? step->thread->process : NULL;

	for (u64 i = step->binding->memo;
	     process && process->runtime && i < step->binding->memo + 3; i++)
		chan_set(&counts[i], &process->lane, process->runtime->counts[i]);
}

static const struct hook hooks[] = {
	{ "runtime:*task_create_enter", show, .value = TASKS_CREATED },
	{ "runtime:task_create", show, .value = TASKS_CREATED },
	{ "runtime:task_start", show, .value = TASKS_CREATED },
	{ "runtime:task_block", show, .value = TASKS_CREATED },
	{ "runtime:task_unblock", show, .value = TASKS_CREATED },
	{ "runtime:task_pause", show, .value = TASKS_CREATED },
	{ "runtime:task_end", show, .value = TASKS_CREATED },
	{ "runtime:thread_*", show, .value = THREADS_ALIVE },
	ON_STACK_UNKNOWN(show, .value = TASKS_CREATED),
	{ "task:exit", show, .value = TASKS_CREATED, .needs = RUNTIME_BY_MARKS },
	{ "task:exit", show, .value = THREADS_ALIVE, .needs = RUNTIME_BY_MARKS },
};

const struct view view_counts = {
	"counts",
	"the numbers of created, blocked and running tasks and workers",
	HOOKS(hooks),
	TRACKS(&counts[0], &counts[1], &counts[2], &counts[3], &counts[4], &counts[5]),
	.needs = "runtime:*",
};
