/* The OMPT tool's marks, as the events of a task runtime. */
#include "decode/marks/workers.h"

#define SERIAL_TASK 0

/* What a type of task is, beside its code. */
enum task_form {
	EXPLICIT,
	IMPLICIT,
	SERIAL,
	FORMS
};

struct region {
	u64 code;
	VEC(struct omp_worker *) members; /* but for the primary thread */
};

typedef VEC(u64) task_list;

struct omp_process {
	struct marks *marks;
	struct map workers; /* by tid */
	struct map regions; /* that are under way */
	struct map successors; /* a task_list for each task with depend clauses, until it is over */
	struct map types[FORMS]; /* by code */
	u64 n_types;
	buffer label;
};

struct openmp {
	struct telling telling;
	struct map processes;
};

/* A mark, and whose it is. */
struct report {
	struct omp_process *process;
	struct omp_worker *worker;
	u64 first, second;
};

void openmp_expect(struct marks *marks)
{
	if (marks->openmp)
		return;
	marks->openmp = NEW(struct openmp);
	workers_prepare(&marks->openmp->telling, marks->source.node);
}

/* What a map has under a key, which is all zeros at first. */
static void *entry_of(struct map *map, u64 key, size_t size)
{
	void *entry = map_ptr(map, key);

	if (!entry)
		map_put_ptr(map, key, entry = xcalloc(1, size));
	return entry;
}

static u64 type_of(const struct report *r, enum task_form form, u64 code)
{
	struct omp_process *process = r->process;
	u64 type = map_get(&process->types[form], code);

	if (type)
		return type;

	const struct mark_name *name = code ? definitions_name(process->marks, code) : NULL;
	const char *label = form == SERIAL ? "serial code" : name ? name->text : "Unknown";
	const char *source = name && *name->detail ? name->detail : label;

	if (form == IMPLICIT)
		label = name ? intern_format("parallel in %s", label) : "parallel";
	map_put(&process->types[form], code, type = ++process->n_types);
	worker_tell_label(r->worker, type, label, source, &process->label);
	return type;
}

/* It is the model that knows of gaps, whichever way the marks came. */
static void notice_gaps(const struct marks *marks, struct omp_worker *w)
{
	const struct thread *thread =
		w->like.thread ?: map_ptr(&marks->source.node->by_tid, w->like.tid);

	if (thread && thread->lane.losses > w->losses)
		worker_forget(w);
	w->losses = thread ? thread->lane.losses : 0;
}

static void be_idle(struct omp_worker *w)
{
	worker_empty(w);
	worker_enter(w, IN_IDLE, 0, 0);
}

static void be_serial(const struct report *r)
{
	if (r->worker->known)
		return;
	worker_empty(r->worker);
	worker_enter(r->worker, IN_TASK, SERIAL_TASK, type_of(r, SERIAL, 0));
}

static void begin_thread(const struct report *r)
{
	if (r->first)
		be_idle(r->worker);
	else
		be_serial(r);
}

static void end_thread(const struct report *r)
{
	worker_empty(r->worker);
	worker_tell(r->worker, TELL_THREAD_END, 0, 0);
	r->worker->alive = false;
}

static struct region *region_of(const struct report *r, u64 id)
{
	return entry_of(&r->process->regions, id, sizeof(struct region));
}

static void begin_region(const struct report *r)
{
	region_of(r, r->first)->code = r->second;
	worker_enter(r->worker, IN_FORK, r->first, 0);
}

static void begin_outermost(const struct report *r)
{
	be_serial(r);
	begin_region(r);
}

/* libomp tells that a member has left the last barrier only when it next has work for it. */
static void dismiss_team(const struct report *r, u64 id)
{
	struct region *region = region_of(r, id);

	vec_each(member, &region->members) {
		if (*member == r->worker || (*member)->team != id)
			continue;
		notice_gaps(r->process->marks, *member);
		be_idle(*member);
	}
	map_remove(&r->process->regions, id);
	vec_free(&region->members);
	free(region);
}

static void end_region(const struct report *r)
{
	size_t depth = worker_find(r->worker, IN_FORK, 0);

	/* The runtime's word for the region is in a team that another thread may have by now. */
	dismiss_team(r, depth ? r->worker->frames.at[depth - 1].id : r->first);
	if (depth)
		worker_leave(r->worker, depth - 1, false);
	if (r->second == SERIAL_TASK)
		be_serial(r);
}

static void join_team(const struct report *r, u64 id)
{
	struct region *region = region_of(r, id);

	vec_push(&region->members, r->worker);
	r->worker->team = id;
}

static void begin_implicit(const struct report *r)
{
	worker_enter(r->worker, IN_TASK, r->first,
		     type_of(r, IMPLICIT, region_of(r, r->second)->code));
}

static void begin_member(const struct report *r)
{
	worker_empty(r->worker);
	join_team(r, r->second);
	begin_implicit(r);
}

static void create_task(const struct report *r)
{
	worker_tell(r->worker, TELL_CREATE, r->first, type_of(r, EXPLICIT, r->second));
}

static void create_linked(const struct report *r)
{
	entry_of(&r->process->successors, r->first, sizeof(task_list));
	create_task(r);
}

/* Two variables may link the same two tasks. */
static void add_dependence(const struct report *r)
{
	task_list *list = map_ptr(&r->process->successors, r->first);

	if (list && (!list->n || *vec_last(list) != r->second))
		vec_push(list, r->second);
}

static void release_successors(const struct report *r)
{
	task_list *list = map_ptr(&r->process->successors, r->first);

	if (!list)
		return;
	vec_each(successor, list)
		worker_tell(r->worker, TELL_DEPENDENCE_BEGIN, *successor, 0);
	map_remove(&r->process->successors, r->first);
	vec_free(list);
	free(list);
}

static void begin_task(const struct report *r)
{
	struct omp_worker *w = r->worker;
	size_t prior = worker_find(w, IN_TASK, r->second);

	/* The end of an untied task may be told by a thread that ran an earlier part of it. */
	while (prior && w->frames.n > prior && vec_last(&w->frames)->kind == IN_TASK)
		worker_leave(w, w->frames.n - 1, false);
	worker_enter(w, IN_TASK, r->first, 0);
}

/* The end of what is not on the stack is a late report, or follows a gap. */
static void leave(struct omp_worker *w, enum frame_kind kind, u64 task, bool pauses)
{
	size_t depth = worker_find(w, kind, task);

	if (depth)
		worker_leave(w, depth - 1, pauses);
}

static void pause_task(const struct report *r)
{
	leave(r->worker, IN_TASK, r->first, true);
}

static void end_task(const struct report *r)
{
	leave(r->worker, IN_TASK, r->first, false);
	if (!r->second)
		release_successors(r);
}

/* It runs for no time, so that nothing goes on waiting for it. */
static void discard_task(const struct report *r)
{
	worker_enter(r->worker, IN_TASK, r->first, 0);
	end_task(r);
}

static void begin_wait(const struct report *r)
{
	if (r->first >= OPENMP_WAITS) {
		r->process->marks->damaged++;
		return;
	}
	if (!r->worker->known && r->second && r->worker->team != r->second)
		join_team(r, r->second);
	worker_enter(r->worker, r->first, 0, 0);
}

static void end_wait(const struct report *r)
{
	if (r->first < OPENMP_WAITS)
		leave(r->worker, r->first, 0, false);
	if (r->second)
		worker_tell(r->worker, TELL_DEPENDENCE_END, r->second, 0);
}

static void (*const readers[OPENMP_MARKS])(const struct report *r) = {
	[OPENMP_THREAD_BEGIN] = begin_thread,
	[OPENMP_THREAD_END] = end_thread,
	[OPENMP_OUTERMOST_BEGIN] = begin_outermost,
	[OPENMP_PARALLEL_BEGIN] = begin_region,
	[OPENMP_PARALLEL_END] = end_region,
	[OPENMP_PRIMARY_BEGIN] = begin_implicit,
	[OPENMP_MEMBER_BEGIN] = begin_member,
	[OPENMP_TASK_CREATE] = create_task,
	[OPENMP_LINKED_CREATE] = create_linked,
	[OPENMP_TASK_BEGIN] = begin_task,
	[OPENMP_TASK_PAUSE] = pause_task,
	[OPENMP_TASK_END] = end_task,
	[OPENMP_TASK_DISCARD] = discard_task,
	[OPENMP_TASK_FULFILL] = release_successors,
	[OPENMP_DEPENDENCE] = add_dependence,
	[OPENMP_WAIT_BEGIN] = begin_wait,
	[OPENMP_WAIT_END] = end_wait,
};

/* A pid means one process only within its namespace; the threads of others are given outright. */
static u64 process_key(const struct event *like)
{
	return like->thread ? (uintptr_t)like->thread->process : (u32)like->pid;
}

void openmp_interpret(struct marks *marks, const struct event *like, const u64 *words,
		      struct outbox *outbox)
{
	struct openmp *openmp = marks->openmp;
	u64 what = words[0] & MARK_ID_MASK;

	if (!openmp || what >= OPENMP_MARKS || !readers[what]) {
		marks->damaged++;
		return;
	}

	struct omp_process *process =
		entry_of(&openmp->processes, process_key(like), sizeof(*process));
	struct omp_worker *w = entry_of(&process->workers, like->tid, sizeof(*w));

	process->marks = marks;
	openmp->telling.outbox = outbox;
	openmp->telling.time = like->time;
	w->telling = &openmp->telling;
	/* With no CPU, a worker goes wherever the kernel runs it. */
	w->like = (struct event){ .cpu = NO_ID,
				  .pid = like->pid,
				  .tid = like->tid,
				  .kernel_tid = NO_ID,
				  .thread = like->thread,
				  .skew = like->skew };
	/* Any thread may fulfil a task's event. */
	if (what == OPENMP_THREAD_BEGIN || (!w->alive && what != OPENMP_TASK_FULFILL)) {
		w->alive = true;
		worker_tell(w, TELL_THREAD_BEGIN, 0, 0);
		worker_forget(w);
	}
	if (w->alive)
		notice_gaps(marks, w);
	/* Whatever a thread does next, it no longer waits for a lock. */
	if (w->frames.n && vec_last(&w->frames)->kind == IN_LOCK)
		worker_leave(w, w->frames.n - 1, false);
	readers[what](&(struct report){ process, w, words[1], words[2] });
}

static void free_process(struct omp_process *process)
{
	map_each(slot, &process->workers)
		vec_free(&((struct omp_worker *)slot->ptr)->frames);
	map_each(slot, &process->regions)
		vec_free(&((struct region *)slot->ptr)->members);
	map_each(slot, &process->successors)
		vec_free((task_list *)slot->ptr);
	map_free_all(&process->workers);
	map_free_all(&process->regions);
	map_free_all(&process->successors);
	for (enum task_form form = 0; form < FORMS; form++)
		map_free(&process->types[form]);
	vec_free(&process->label);
}

void openmp_free(struct marks *marks)
{
	if (!marks->openmp)
		return;
	map_each(slot, &marks->openmp->processes)
		free_process(slot->ptr);
	map_free_all(&marks->openmp->processes);
	free(marks->openmp);
}
