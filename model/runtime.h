/* clang-format off */
/*
 * A task runtime: its workers, the tasks that they run, and how many there are of each.
 *
 * Any runtime drives this through events with these roles, each about the event's thread:
 *
 *	runtime:thread_create, _resume, _suspend, _shutdown	a worker; it takes the event's CPU,
 *								or else follows the kernel
 *	runtime:external_thread_...	the same for a thread that only visits the runtime
 *	runtime:thread_lost		nothing more is known of it
 *	runtime:task_label		type, label, source
 *	runtime:task_create_enter	type, id
 *	runtime:task_create		the same, where it takes no time
 *	runtime:taskfor_init_enter	type of the next task to start here
 *	runtime:task_start, task_end	tasks nest; a start has id, and of_type if the task was
 *					never created
 *	runtime:task_block, _unblock	the innermost task, which stays on its thread
 *	runtime:task_pause		it leaves the thread, until a task_start there with its id
 *	runtime:untied_task_pause	the same, but that task_start may be on any thread
 *	runtime:stack_unknown		the worker may be in anything, under what it enters next
 *	runtime:stack_empty		it is in nothing
 *
 * "runtime:from_task:" in place of "runtime:" says that a task's own code made the call. The views
 * in views/runtime/ know further roles.
 */
/* clang-format on */
#pragma once

#include "model/view.h"

/* The labels of OpenMP's serial code, and of an implicit task, where " in FUNCTION" may follow. */
#define LABEL_SERIAL "serial code"
#define LABEL_PARALLEL "parallel"

struct task_kind {
	const char *label, *source;
	u64 name_ids; /* the value of its tasks' ANNOTATION_TASK_BEGIN */
};

struct task {
	u64 id;
	const struct task_kind *kind;
	bool blocked;
};

struct worker {
	VEC(struct task) tasks;
	const struct task_kind *next_kind;
	struct cpu *cpu; /* the CPU that shows its values, or NULL */
	u32 number; /* from 1, over all processes */
	u32 paused; /* tasks that have left it, and will come back to it */
	u32 untied_pauses; /* so far */
	bool external, follows_kernel;
	bool stack_unknown; /* it may be in further tasks, which began in a gap */
	bool resumed_task; /* its latest task_start was that of a paused task */
	bool active, suspended; /* both are false before it first runs and once it is gone */
};

enum runtime_count {
	TASKS_CREATED,
	TASKS_BLOCKED,
	TASKS_RUNNING,
	THREADS_ALIVE,
	THREADS_RUNNING,
	THREADS_BLOCKED,
	RUNTIME_COUNTS,
};

enum runtime_fault {
	FAULT_UNBALANCED,
	FAULT_UNKNOWN_TASK,
	FAULT_NO_WORKER,
	RUNTIME_FAULTS
};

/* Arrows that wait for the same thing. */
typedef VEC(struct arrow) arrow_list;

struct runtime {
	struct map kinds; /* by type */
	struct map waiting,
		paused; /* the kinds of tasks that are yet to start, or to go on, by id */
	struct map untied; /* for each paused task that is untied, the value of its annotation */
	struct map arrows; /* by the views' own keys */
	u64 counts[RUNTIME_COUNTS];
	u64 faults[RUNTIME_FAULTS];
};

/* The step's worker, which the model has made by the time a view runs. NULL if it has no thread. */
static inline struct worker *step_worker(const struct step *step)
{
	return step->thread ? step->thread->worker : NULL;
}

static inline bool step_is_at_work(const struct step *step)
{
	return step_worker(step) && step_worker(step)->active;
}

/* The task whose turn it is on a worker, or NULL. */
static inline const struct task *worker_task(const struct worker *worker)
{
	return worker->tasks.n && !vec_last(&worker->tasks)->blocked ? vec_last(&worker->tasks)
								     : NULL;
}

/* Counts something that cannot be, for one warning at the end. */
void runtime_fault(const struct step *step, enum runtime_fault fault);

/* Hooks for the track that their line names: a worker that is out shows nothing, and keeps its
 * values. */
void runtime_hide(const struct step *step);
void runtime_reveal(const struct step *step);

/*
 * Where a class has the role TASKS_STAY, a task stays on its CPU's row until the next task event
 * there, whichever worker comes and goes. That is how Nanos6 2.4's own views have it.
 */
#define TASKS_STAY "tracer:tasks_stay"
void runtime_pin(const struct step *step);
void runtime_keep_pinned(const struct step *step);

/* clang-format off */
#define HIDDEN_WHILE_OUT(index) \
	{ ON_WORKER_OUT, runtime_hide, .track = (index) }, \
	{ ON_WORKER_IN, runtime_reveal, .track = (index) }

#define RUNTIME_BY_MARKS "runtime:stack_unknown"
#define ON_STACK_UNKNOWN(...) \
	{ "runtime:stack_unknown", __VA_ARGS__ }, \
	{ ON_MARKS_LOST, __VA_ARGS__, .if_recorded = RUNTIME_BY_MARKS }

#define IF_TASKS_STAY(event, hook, index) { event, hook, .track = (index), .if_recorded = TASKS_STAY }
#define ABOUT_A_TASK(index) \
	HIDDEN_WHILE_OUT(index), \
	IF_TASKS_STAY("runtime:task_start", runtime_pin, index), \
	IF_TASKS_STAY("runtime:task_pause", runtime_pin, index), \
	IF_TASKS_STAY("runtime:task_end", runtime_pin, index), \
	IF_TASKS_STAY(ON_WORKER_OUT, runtime_keep_pinned, index), \
	IF_TASKS_STAY(ON_WORKER_IN, runtime_keep_pinned, index)
/* clang-format on */

#define ON_WORKERS (ON_CPUS | ON_THREADS | FOLLOWS_WORKER)

/* Starts an arrow that waits under @key, and ends one that does. False if none does. */
struct arrow *runtime_add_arrow(struct runtime *runtime, u64 key);
bool runtime_end_arrow(const struct step *step, u64 key, const struct lane *to);

void runtime_free(struct node *node);
