/*
 * Useful time, as the POP metrics count it. It is drawn for the threads that call MPI or work for
 * OpenMP, between MPI's start and its end. It follows from what the other views show.
 */
#include "model/marks.h"
#include "model/mpi.h"
#include "model/runtime.h"
#include "model/timeline/palette.h"

static const struct track_spec track = {
	TYPE_USEFUL,
	"useful",
	"Useful time",
	ON_THREADS,
	LABELS("Not counted", "Useful", "In MPI", "Waiting, or in the runtime", "Unknown"),
	COLORS(0, COLOR_BLUE, COLOR_ORANGE, COLOR_SLATE, COLOR_GREY),
};

enum span {
	BEFORE_START,
	STARTING, /* in MPI_Init */
	STARTED,
	AFTER_END,
};

/* A process, and its threads that count. */
struct team {
	enum span span;
	VEC(struct thread *) threads;
};

struct useful {
	const struct track *waiting, *subsystems, *calls; /* the last two may be NULL */
	bool has_mpi;
	struct map teams; /* by process */
	struct map members; /* by thread */
};

static enum usefulness usefulness_of(const struct useful *u, const struct thread *thread)
{
	const struct lane *lane = &thread->lane;
	bool is_worker = thread->worker && thread->process->has_openmp;
	u64 subsystem = is_worker ? chan_get(u->subsystems, lane) : SUBSYSTEM_TASK;

	if (u->has_mpi && chan_get(u->calls, lane))
		return USEFUL_IN_MPI;
	if (subsystem == SUBSYSTEM_UNKNOWN ||
	    map_get(&u->members, (uintptr_t)thread) == USEFUL_UNKNOWN)
		return USEFUL_UNKNOWN;
	/* The main thread goes on after its runtime has ended. */
	if (is_worker && !thread->worker->active && thread == thread->process->leader)
		subsystem = SUBSYSTEM_TASK;
	return subsystem == SUBSYSTEM_TASK && !chan_get(u->waiting, lane) ? USEFUL : USEFUL_NOT;
}

static void show(const struct step *step, const struct team *team, struct thread *thread)
{
	bool counts = team->span == STARTED && !thread->exiting;

	chan_set(step_track(step), &thread->lane,
		 counts ? usefulness_of(view_state(step), thread) : 0);
}

/* The team of the step's thread, or NULL if its process does not count. */
static struct team *team_of(const struct step *step)
{
	struct useful *u = view_state(step);
	const struct process *process = step->thread && u->waiting ? step->thread->process : NULL;

	if (!process || !(u->has_mpi ? mpi_rank_of(process) >= 0 : process->has_openmp))
		return NULL;

	struct team *team = map_ptr(&u->teams, (uintptr_t)process);

	if (unlikely(!team)) {
		map_put_ptr(&u->teams, (uintptr_t)process, team = NEW(struct team));
		team->span = u->has_mpi ? BEFORE_START : STARTED;
	}
	return team;
}

/* @standing is USEFUL_UNKNOWN from a gap up to the thread's next mark, and otherwise USEFUL. */
static void enlist(const struct step *step, struct team *team, enum usefulness standing)
{
	struct useful *u = view_state(step);
	u64 before = map_get(&u->members, (uintptr_t)step->thread);

	if (!before)
		vec_push(&team->threads, step->thread);
	if (before != standing)
		map_put(&u->members, (uintptr_t)step->thread, standing);
	show(step, team, step->thread);
}

static void set_span(const struct step *step, struct team *team, enum span span)
{
	team->span = span;
	vec_each(thread, &team->threads)
		show(step, team, *thread);
}

static void follow_mark(const struct step *step)
{
	struct useful *u = view_state(step);
	struct team *team = team_of(step);

	if (!team)
		return;

	enum mpi_call call = u->has_mpi ? chan_get(u->calls, &step->thread->lane) : NO_MPI_CALL;

	if (!call && !map_get(&u->members, (uintptr_t)step->thread))
		return;
	enlist(step, team, USEFUL);
	if (call && mpi_call_kind(call) == KIND_FINISH)
		set_span(step, team, AFTER_END);
	else if (call && mpi_call_kind(call) == KIND_START)
		set_span(step, team, STARTING);
	else if (team->span == (call ? BEFORE_START : STARTING))
		set_span(step, team, STARTED);
}

static void follow_worker(const struct step *step)
{
	struct team *team = team_of(step);

	if (team && step->thread->process->has_openmp)
		enlist(step, team, USEFUL);
}

/* The serial code before OpenMP's first construct is part of the run. */
static void follow_leader(const struct step *step)
{
	const struct useful *u = view_state(step);
	struct team *team = u->has_mpi ? NULL : team_of(step);

	if (team && step->thread == step->thread->process->leader &&
	    !map_get(&u->members, (uintptr_t)step->thread))
		enlist(step, team, USEFUL);
}

/* Until some thread of the process has made a call, its main thread stands for the one that will.
 */
static void lose(const struct step *step)
{
	const struct useful *u = view_state(step);
	struct team *team = team_of(step);
	bool stands_in = team && !team->threads.n && step->thread == step->thread->process->leader;

	if (!team || !(stands_in || map_get(&u->members, (uintptr_t)step->thread)))
		return;
	enlist(step, team, USEFUL_UNKNOWN);
	if (team->span != AFTER_END)
		set_span(step, team, STARTED);
}

/* Without one of the views that it follows from, it draws nothing. */
static void open_useful(void *state, struct model *model)
{
	struct useful *u = state;

	u->has_mpi = model->survey.has_mpi;
	u->subsystems = timeline_track(&model->timeline, TYPE_SUBSYSTEM);
	u->calls = timeline_track(&model->timeline, TYPE_MPI_CALL);
	if ((u->calls || !u->has_mpi) && (u->subsystems || !model->survey.has_openmp))
		u->waiting = timeline_track(&model->timeline, TYPE_WAITING);
}

static void close_useful(void *state)
{
	struct useful *u = state;

	map_each(slot, &u->teams)
		vec_free(&((struct team *)slot->ptr)->threads);
	map_free_all(&u->teams);
	map_free(&u->members);
}

static const struct hook hooks[] = {
	{ "mark:begin", follow_mark },	{ "mark:end", follow_mark },
	{ "runtime:*", follow_worker }, { "task:exec", follow_leader },
	{ ON_SWITCH, follow_leader },	{ ON_MARKS_LOST, lose },
};

const struct view view_useful = {
	"whether a thread of MPI or OpenMP does useful work",
	HOOKS(hooks),
	TRACK(track),
	STATE(struct useful),
	.open = open_useful,
	.close = close_useful,
};
