#include "model/runtime.h"

#include "lib/diag.h"
#include "model/dispatch.h"

#define HIDDEN U64_MAX /* as a key on a channel's stack */
#define PAUSE_IN_DOUBT U64_MAX /* no pause is annotated with this value */

static struct runtime *runtime_of(const struct step *step)
{
	struct process *process =
		step->thread ? step->thread->process : step->node->unknown_process;

	if (unlikely(!process->runtime))
		process->runtime = NEW(struct runtime);
	return process->runtime;
}

void runtime_fault(const struct step *step, enum runtime_fault fault)
{
	runtime_of(step)->faults[fault]++;
}

static void count(const struct step *step, enum runtime_count which, int change)
{
	u64 *count = &runtime_of(step)->counts[which];

	*count += *count || change > 0 ? change : 0;
}

static void ensure_worker(const struct step *step)
{
	struct thread *thread = step->thread;

	if (unlikely(!thread)) {
		runtime_fault(step, FAULT_NO_WORKER);
	} else if (unlikely(!thread->worker)) {
		thread->worker = NEW(struct worker);
		thread->worker->number = ++step->node->model->workers;
		thread->worker->external = true;
		runtime_of(step);
	}
}

static void take_off_cpu(struct node *node, struct thread *thread)
{
	struct cpu *cpu = thread ? thread->worker->cpu : NULL;

	if (!cpu)
		return;
	lane_host(&node->model->timeline, BY_RUNTIME, &cpu->lane, NULL);
	thread->lane.hosts[BY_RUNTIME] = NULL;
	thread->worker->cpu = NULL;
	cpu->worker = NULL;
}

static void put_on_cpu(struct node *node, struct thread *thread, struct cpu *cpu)
{
	take_off_cpu(node, thread);
	if (!cpu)
		return;
	take_off_cpu(node, cpu->worker);
	lane_host(&node->model->timeline, BY_RUNTIME, &cpu->lane, &thread->lane);
	thread->worker->cpu = cpu;
	cpu->worker = thread;
}

static void set_activity(const struct step *step, bool active, bool suspended)
{
	struct worker *worker = step_worker(step);

	if (!worker)
		return;

	bool changes = active != worker->active;

	if (!worker->external) {
		count(step, THREADS_RUNNING, active - worker->active);
		count(step, THREADS_BLOCKED, suspended - worker->suspended);
		worker->follows_kernel = step->event->cpu < 0;
		put_on_cpu(step->node, step->thread, active ? step->cpu : NULL);
	}
	worker->active = active;
	worker->suspended = suspended;
	if (changes)
		dispatch_model_event(step->node, active ? MODEL_WORKER_IN : MODEL_WORKER_OUT,
				     step->cpu, step->thread);
}

static void count_as_worker(const struct step *step)
{
	struct worker *worker = step_worker(step);

	if (worker && worker->external && !worker->active) {
		worker->external = worker->suspended = false;
		count(step, THREADS_ALIVE, 1);
	}
}

static void resume(const struct step *step)
{
	set_activity(step, true, false);
}

static void suspend(const struct step *step)
{
	set_activity(step, false, true);
}

static void leave(const struct step *step)
{
	set_activity(step, false, false);
}

static void retire(const struct step *step)
{
	struct worker *worker = step_worker(step);

	if (worker && !worker->external) {
		worker->external = true;
		count(step, THREADS_ALIVE, -1);
	}
}

static void follow_kernel(const struct step *step)
{
	const struct worker *worker = step_worker(step);

	if (step->cpu->worker && step->cpu->worker->worker->follows_kernel)
		take_off_cpu(step->node, step->cpu->worker);
	if (worker && worker->follows_kernel && worker->active)
		put_on_cpu(step->node, step->thread, step->cpu);
}

/* A source is "file:line" or "file+0xADDRESS". Where a runtime knows neither, it gives words. */
static bool is_place_in_code(const char *source)
{
	return source && (strchr(source, ':') || strstr(source, "+0x"));
}

static struct task_kind new_kind(const struct step *step, const char *label, const char *source)
{
	struct timeline *timeline = step_timeline(step);
	u32 name = timeline_name_id(timeline, label);
	u32 place = is_place_in_code(source) ? timeline_name_id(timeline, source) : 0;

	return (struct task_kind){ label, source, key_pair(place, name) };
}

static struct task_kind *kind_of(const struct step *step, u64 type)
{
	struct map *kinds = &runtime_of(step)->kinds;
	struct task_kind *kind = map_ptr(kinds, type);

	if (!kind) {
		const char *label = intern_format("type %llu", type);

		kind = NEW(struct task_kind);
		*kind = new_kind(step, label, label);
		map_put_ptr(kinds, type, kind);
	}
	return kind;
}

static void label_kind(const struct step *step)
{
	*kind_of(step, step_number(step, 0)) =
		new_kind(step, step_name(step, 1), step_name(step, 2));
}

static void create_task(const struct step *step)
{
	map_put_ptr(&runtime_of(step)->waiting, step_number(step, 1),
		    kind_of(step, step_number(step, 0)));
	count(step, TASKS_CREATED, 1);
}

/* A loop's chunks all start under its id, long after the first has ended. */
static void announce_chunk(const struct step *step)
{
	if (step->thread)
		step_worker(step)->next_kind = kind_of(step, step_number(step, 0));
}

static const struct task_kind *take_kind(struct map *tasks, u64 id)
{
	const struct task_kind *kind = map_ptr(tasks, id);

	map_remove(tasks, id);
	return kind;
}

static void annotate(const struct step *step, enum annotation what, u64 value)
{
	const struct worker *worker = step_worker(step);

	lane_annotate(step_timeline(step), &step->thread->lane, what, value,
		      worker->tasks.n + worker->paused);
}

/* A tied task stays open on its thread while it is paused, and so needs no new beginning. */
static void annotate_start(const struct step *step, u64 id, const struct task_kind *kind)
{
	struct worker *worker = step_worker(step);
	struct map *untied = &runtime_of(step)->untied;
	u64 pause = map_get(untied, id);

	if (pause) {
		map_remove(untied, id);
		annotate(step, ANNOTATION_TASK_RESUME, pause);
	} else if (worker->resumed_task) {
		worker->paused -= !!worker->paused;
		return;
	}
	annotate(step, ANNOTATION_TASK_BEGIN, kind ? kind->name_ids : 0);
}

static void start_task(const struct step *step)
{
	static const struct task_kind unknown;
	struct runtime *runtime = runtime_of(step);
	struct worker *worker = step_worker(step);
	u64 id = step_number(step, 0);
	const struct task_kind *kind = take_kind(&runtime->paused, id);

	if (!worker)
		return;
	count(step, TASKS_BLOCKED, -!!kind);
	worker->resumed_task = kind;
	if (step_field(step, 1))
		kind = kind_of(step, step_number(step, 1));
	kind = kind ?: take_kind(&runtime->waiting, id) ?: worker->next_kind;
	worker->next_kind = NULL;
	if (!kind || worker->tasks.n == NESTING_LIMIT)
		runtime_fault(step, kind ? FAULT_UNBALANCED : FAULT_UNKNOWN_TASK);
	if (worker->tasks.n == NESTING_LIMIT)
		return;
	annotate_start(step, id, kind);
	vec_push(&worker->tasks, (struct task){ id, kind ?: &unknown });
	count(step, TASKS_RUNNING, 1);
}

/* The innermost task, now counted as @blocked or not, or NULL. */
static struct task *mark_task(const struct step *step, bool blocked)
{
	struct worker *worker = step_worker(step);
	struct task *task = worker && worker->tasks.n ? vec_last(&worker->tasks) : NULL;

	if (!task) {
		if (worker)
			runtime_fault(step, FAULT_UNBALANCED);
		return NULL;
	}
	count(step, TASKS_BLOCKED, blocked - task->blocked);
	count(step, TASKS_RUNNING, task->blocked - blocked);
	task->blocked = blocked;
	return task;
}

static void block_task(const struct step *step)
{
	mark_task(step, true);
}

static void unblock_task(const struct step *step)
{
	mark_task(step, false);
}

/* Takes the innermost task off its worker, and returns it. NULL if there is none. */
static const struct task *set_aside(const struct step *step)
{
	const struct task *task = mark_task(step, true);

	if (task) {
		map_put_ptr(&runtime_of(step)->paused, task->id, task->kind);
		step_worker(step)->tasks.n--;
	}
	return task;
}

static void pause_task(const struct step *step)
{
	if (set_aside(step))
		step_worker(step)->paused++;
}

static void pause_untied_task(const struct step *step)
{
	struct worker *worker = step_worker(step);
	const struct task *task = set_aside(step);

	if (!task)
		return;

	u64 pause = key_pair(worker->number, ++worker->untied_pauses);

	map_put(&runtime_of(step)->untied, task->id, pause);
	annotate(step, ANNOTATION_TASK_PAUSE, pause);
	annotate(step, ANNOTATION_TASK_END, 0);
}

/* A thread may have run a piece of any paused task while its marks were lost. */
static void doubt_pauses(const struct step *step)
{
	const struct runtime *runtime = step->thread ? step->thread->process->runtime : NULL;

	if (runtime)
		map_each(slot, &runtime->untied)
			slot->value = PAUSE_IN_DOUBT;
}

/* A worker is said to be in anything when it is new, and again when a gap in its marks is over. */
static void doubt_pauses_after_gap(const struct step *step)
{
	if (step_worker(step) && step_worker(step)->stack_unknown)
		doubt_pauses(step);
}

/* Returns whether there was an innermost task to remove. */
static bool remove_task(const struct step *step)
{
	if (!mark_task(step, false))
		return false;
	count(step, TASKS_RUNNING, -1);
	step_worker(step)->tasks.n--;
	return true;
}

static void end_task(const struct step *step)
{
	if (remove_task(step))
		annotate(step, ANNOTATION_TASK_END, 0);
}

static void drop_tasks(const struct step *step)
{
	struct worker *worker = step_worker(step);

	if (!worker)
		return;
	worker->stack_unknown = step->binding->memo;
	/* The tasks that a gap cuts get no end, so that they are not counted. */
	while (worker->tasks.n)
		if (remove_task(step) && !worker->stack_unknown)
			annotate(step, ANNOTATION_TASK_END, 0);
}

/* A runtime that is killed, or replaced by an exec, reports no end of its workers. */
static void end_worker(const struct step *step)
{
	drop_tasks(step);
	leave(step);
	retire(step);
}

static void warn_of_faults(struct node *node, const u64 *faults)
{
	static const char *const what[RUNTIME_FAULTS] = {
		[FAULT_UNBALANCED] = "ended what had not begun, or did not nest",
		[FAULT_UNKNOWN_TASK] = "named a task of which nothing was known",
		[FAULT_NO_WORKER] = "came from a CPU with no worker on it",
	};

	for (enum runtime_fault fault = 0; fault < RUNTIME_FAULTS; fault++) {
		if (!faults[fault])
			continue;
		diag_warn("%llu of the runtime's events %s\n"
			  "  Its trace is incomplete, so its views may be wrong near those.",
			  faults[fault], what[fault]);
		node->model->damaged = true;
	}
}

/* Takes back the arrows that never arrived, and warns of faults. */
static void finish(const struct step *step)
{
	struct node *node = step->node;
	u64 faults[RUNTIME_FAULTS] = { 0 };

	vec_each(process, &node->processes) {
		const struct runtime *runtime = (*process)->runtime;

		if (!runtime)
			continue;
		map_each(slot, &runtime->arrows)
			vec_each(arrow, (arrow_list *)slot->ptr)
				arrow_end(&node->model->timeline, arrow, NULL);
		for (enum runtime_fault fault = 0; fault < RUNTIME_FAULTS; fault++)
			faults[fault] += runtime->faults[fault];
	}
	warn_of_faults(node, faults);
}

static const struct hook hooks[] = {
	{ "runtime:*", ensure_worker },
	{ "runtime:thread_create", count_as_worker },
	{ "runtime:thread_resume", count_as_worker },
	{ "runtime:*thread_resume", resume },
	{ "runtime:*thread_suspend", suspend },
	{ "runtime:*thread_shutdown", leave },
	{ "runtime:thread_shutdown", retire },
	{ "runtime:thread_lost", leave },
	{ ON_SWITCH, follow_kernel, .if_recorded = "runtime:*" },
	{ "runtime:task_label", label_kind, FIELDS("type", "label", "source") },
	{ "runtime:*task_create_enter", create_task, FIELDS("type", "id") },
	{ "runtime:task_create", create_task, FIELDS("type", "id") },
	{ "runtime:taskfor_init_enter", announce_chunk, FIELDS("type") },
	{ "runtime:task_start", start_task, FIELDS("id", "of_type?") },
	{ "runtime:task_block", block_task },
	{ "runtime:task_unblock", unblock_task },
	{ "runtime:task_pause", pause_task },
	{ "runtime:untied_task_pause", pause_untied_task },
	{ "runtime:task_end", end_task },
	{ ON_MARKS_LOST, doubt_pauses, .if_recorded = RUNTIME_BY_MARKS },
	{ "runtime:stack_unknown", doubt_pauses_after_gap },
	ON_STACK_UNKNOWN(drop_tasks, .value = true),
	{ "runtime:stack_empty", drop_tasks },
	{ "task:exit", end_worker, .if_recorded = RUNTIME_BY_MARKS },
	{ "task:exec", end_worker, .if_recorded = RUNTIME_BY_MARKS },
	{ ON_END, finish },
};

const struct view model_runtime = { HOOKS(hooks) };

void runtime_hide(const struct step *step)
{
	chan_push(step_track(step), &step->thread->lane, 0, HIDDEN);
}

void runtime_reveal(const struct step *step)
{
	chan_pop(step_track(step), &step->thread->lane, HIDDEN);
}

void runtime_pin(const struct step *step)
{
	struct track *track = step_track(step);

	if (step->thread && step_worker(step)->cpu)
		chan_set(track, &step_worker(step)->cpu->lane,
			 chan_get(track, &step->thread->lane));
}

void runtime_keep_pinned(const struct step *step)
{
	if (step->cpu && !step_worker(step)->external)
		chan_restate(step_track(step), &step->cpu->lane);
}

struct arrow *runtime_add_arrow(struct runtime *runtime, u64 key)
{
	arrow_list *list = map_ptr(&runtime->arrows, key) ?: NEW(arrow_list);

	map_put_ptr(&runtime->arrows, key, list);
	vec_push(list, (struct arrow){ 0 });
	return vec_last(list);
}

bool runtime_end_arrow(const struct step *step, u64 key, const struct lane *to)
{
	struct map *arrows = &runtime_of(step)->arrows;
	arrow_list *list = map_ptr(arrows, key);

	if (!list)
		return false;
	arrow_end(step_timeline(step), &list->at[--list->n], to);
	if (!list->n) {
		map_remove(arrows, key);
		vec_free(list);
		free(list);
	}
	return true;
}

void runtime_free(struct node *node)
{
	vec_each(thread, &node->threads) {
		if ((*thread)->worker)
			vec_free(&(*thread)->worker->tasks);
		free((*thread)->worker);
	}
	vec_each(process, &node->processes) {
		struct runtime *runtime = (*process)->runtime;

		if (!runtime)
			continue;
		map_each(slot, &runtime->arrows)
			vec_free((arrow_list *)slot->ptr);
		map_free_all(&runtime->arrows);
		map_free_all(&runtime->kinds);
		map_free(&runtime->waiting);
		map_free(&runtime->paused);
		map_free(&runtime->untied);
		free(runtime);
	}
}
