/* Runtime subsystems: the part of the runtime that a thread is in, as a stack. */
#include "model/runtime.h"

enum {
	RUNTIME = 1,
	BUSY_WAIT = SUBSYSTEM_BUSY_WAIT,
	TASK = SUBSYSTEM_TASK,
	REGISTER,
	UNREGISTER,
	ADD_READY,
	GET_READY,
	CREATE,
	ARGUMENTS,
	SUBMIT,
	COLLABORATOR,
	TASKWAIT = SUBSYSTEM_TASKWAIT,
	WAITFOR,
	LOCK = SUBSYSTEM_LOCK,
	UNLOCK,
	BLOCK,
	UNBLOCK,
	SPAWN,
	LOCK_WAIT,
	SERVE,
	BARRIER = SUBSYSTEM_BARRIER,
	TASKGROUP = SUBSYSTEM_TASKGROUP,
	FORK_JOIN = SUBSYSTEM_FORK_JOIN,
	UNKNOWN = SUBSYSTEM_UNKNOWN,
	DEBUG = 100, /* plus the region's id */
	DEBUG_SPARE = DEBUG + 256, /* from here on, for an id that two processes name differently */
	ANY = UINT32_MAX, /* a key that any exit fits */
};

enum {
	SUBSYSTEMS_TRACK,
	WAITING_TRACK,
};

static const struct track_spec tracks[] = {
	[SUBSYSTEMS_TRACK] = { TYPE_SUBSYSTEM, "subsystems", "Runtime Subsystems",
			       ON_WORKERS | TRACK_MAIN,
			       LABELS("Idle", "Runtime", "Busy Wait", "Task",
				      "Dependency: Register", "Dependency: Unregister",
				      "Scheduler: Add Ready Task", "Scheduler: Get Ready Task",
				      "Task: Create", "Task: Arguments Init", "Task: Submit",
				      "Task: Taskfor Collaborator Init", "Task: TaskWait",
				      "Task: WaitFor", "Task: User Mutex: Lock",
				      "Task: User Mutex: Unlock", "Task: Blocking API: Block",
				      "Task: Blocking API: Unblock", "SpawnFunction: Spawn",
				      "Scheduler: Lock: Enter", "Scheduler: Lock: Serving tasks",
				      "Barrier", "Task: TaskGroup", "Fork and join", "Unknown"),
			       .arrows = TAG_HANDOVER },
	[WAITING_TRACK] = { TYPE_RUNTIME_WAITING, "runtime-waiting", "Runtime: Waiting for others",
			    ON_WORKERS, LABELS("No", "Waiting") },
};

#define WAITS                                                                                      \
	(BIT(BUSY_WAIT) | BIT(TASKWAIT) | BIT(WAITFOR) | BIT(LOCK) | BIT(LOCK_WAIT) | BIT(SERVE) | \
	 BIT(BARRIER) | BIT(TASKGROUP))

static void show_waiting(const struct step *step)
{
	u64 innermost = chan_get(view_track(step, SUBSYSTEMS_TRACK), &step->thread->lane);

	chan_set(view_track(step, WAITING_TRACK), &step->thread->lane,
		 innermost < UNKNOWN && (WAITS & BIT(innermost)));
}

static void push(const struct step *step, u64 value, u64 key)
{
	if (!step->thread)
		return;
	chan_push(view_track(step, SUBSYSTEMS_TRACK), &step->thread->lane, value, key);
	show_waiting(step);
}

static u64 top_key(const struct step *step)
{
	return step->thread ? chan_top_key(view_track(step, SUBSYSTEMS_TRACK), &step->thread->lane)
			    : 0;
}

/* An exit also ends whatever was left open inside it. */
static void pop(const struct step *step, u64 key)
{
	u64 top = top_key(step);

	if (!step->thread)
		return;
	if (top != key && top != ANY)
		runtime_fault(step, FAULT_UNBALANCED);
	chan_pop(view_track(step, SUBSYSTEMS_TRACK), &step->thread->lane, top == ANY ? top : key);
	show_waiting(step);
}

static void enter(const struct step *step)
{
	push(step, step->binding->memo, step->binding->memo);
}

static void leave(const struct step *step)
{
	pop(step, step->binding->memo);
}

static void next_phase(const struct step *step)
{
	pop(step, CREATE);
	push(step, step->binding->memo, CREATE);
}

/*
 * When a task pauses, the innermost level ends, whichever that is. When it goes on, it pushes a
 * level that any exit ends.
 */
static void pause_task(const struct step *step)
{
	pop(step, top_key(step) ?: TASK);
}

static void start_task(const struct step *step)
{
	push(step, TASK, step_worker(step) && step_worker(step)->resumed_task ? ANY : TASK);
}

static u64 debug_key(const struct step *step)
{
	return (uintptr_t)step->thread->process << 8 | (u8)step_number(step, 0);
}

static u64 name_debug(const struct step *step, const char *name)
{
	struct track *track = view_track(step, SUBSYSTEMS_TRACK);
	const char *label = intern_format("Debug: %s", name);
	u64 value = map_get(&track->by_text, (uintptr_t)label);

	if (!value) {
		value = DEBUG + (u8)step_number(step, 0);
		if (track_recall(track, value))
			value = DEBUG_SPARE + track->labels.n;
		track_label(track, track_memorize(track, value, value), label);
		map_put(&track->by_text, (uintptr_t)label, value);
	}
	return track_memorize(track, debug_key(step), value);
}

static void register_debug(const struct step *step)
{
	if (step->thread)
		name_debug(step, step_name(step, 1));
}

static void enter_debug(const struct step *step)
{
	if (step->thread)
		push(step,
		     track_recall(view_track(step, SUBSYSTEMS_TRACK), debug_key(step))
			     ?: name_debug(step, intern_format("%u", (u8)step_number(step, 0))),
		     DEBUG);
}

static void show_worker(const struct step *step)
{
	chan_set(view_track(step, SUBSYSTEMS_TRACK), &step->thread->lane, RUNTIME);
}

static void start_over(const struct step *step)
{
	if (!step_is_at_work(step))
		return;
	chan_reset(view_track(step, SUBSYSTEMS_TRACK), &step->thread->lane, step->binding->memo);
	show_waiting(step);
}

/* clang-format off */
#define PAIR(name, subsystem) \
	{ "runtime:*" name "_enter", enter, .value = (subsystem) }, \
	{ "runtime:*" name "_exit", leave, .value = (subsystem) }
/* clang-format on */

static const struct hook hooks[] = {
	{ ON_WORKER_IN, show_worker },
	HIDDEN_WHILE_OUT(SUBSYSTEMS_TRACK),
	{ ON_WORKER_IN, show_waiting },
	{ ON_WORKER_OUT, show_waiting },
	ON_STACK_UNKNOWN(start_over, .value = UNKNOWN),
	{ "runtime:stack_empty", start_over, .value = RUNTIME },

	{ "runtime:task_start", start_task },
	{ "runtime:*task_pause", pause_task },
	{ "runtime:task_end", leave, .value = TASK },

	{ "runtime:*task_create_enter", enter, .value = CREATE },
	{ "runtime:*task_create_exit", next_phase, .value = ARGUMENTS },
	{ "runtime:*task_submit_enter", next_phase, .value = SUBMIT },
	{ "runtime:*task_submit_exit", leave, .value = CREATE },

	PAIR("busy_wait", BUSY_WAIT),
	PAIR("dependency_register", REGISTER),
	PAIR("dependency_unregister", UNREGISTER),
	PAIR("scheduler_add_task", ADD_READY),
	PAIR("scheduler_get_task", GET_READY),
	PAIR("taskfor_init", COLLABORATOR),
	PAIR("taskwait", TASKWAIT),
	PAIR("waitfor", WAITFOR),
	PAIR("mutex_lock", LOCK),
	PAIR("mutex_unlock", UNLOCK),
	PAIR("blocking_api_block", BLOCK),
	PAIR("blocking_api_unblock", UNBLOCK),
	PAIR("spawn_function", SPAWN),
	PAIR("barrier", BARRIER),
	PAIR("taskgroup", TASKGROUP),
	PAIR("fork_join", FORK_JOIN),

	/* Waiting for the scheduler's lock ends in being served, or in serving the others. */
	{ "runtime:scheduler_lock_wait", enter, .value = LOCK_WAIT },
	{ "runtime:scheduler_lock_client", leave, .value = LOCK_WAIT },
	{ "runtime:scheduler_lock_server", leave, .value = LOCK_WAIT },
	{ "runtime:scheduler_lock_server", enter, .value = SERVE },
	{ "runtime:scheduler_lock_server_exit", leave, .value = SERVE },

	{ "runtime:debug_register", register_debug, FIELDS("id", "name") },
	{ "runtime:debug_enter", enter_debug, FIELDS("id") },
	{ "runtime:debug_transition", leave, .value = DEBUG },
	{ "runtime:debug_transition", enter_debug, FIELDS("id") },
	{ "runtime:debug_exit", leave, .value = DEBUG },
};

const struct view view_subsystems = {
	"the part of the runtime that a thread is in, and whether it waits there",
	HOOKS(hooks),
	TRACKS(tracks),
};
