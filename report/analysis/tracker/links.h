/*
 * Builds the graph of who waited for whom, for the critical path. spans.c gives each thread's time
 * its causes, wakes.c has the kernel's links, outsiders.c follows threads outside the program, and
 * links.c has the waits that marks, MPI and runtimes tell of.
 */
#pragma once

#include "lib/formats/mpi_calls.h"
#include "report/analysis/graph/preemptors.h"
#include "report/analysis/tracker/cstates.h"
#include "report/analysis/tracker/subscribers.h"
#include "report/analysis/tracker/turns.h"

/*
 * The who of PATH_QUEUED is as for PATH_PREEMPTED, where OWNER_UNKNOWN is somebody and 0 may be
 * nobody. That of PATH_WAKEUP is a key_pair() of a type of C-states and its value, or 0. That of
 * PATH_NONE, which stands for a sample, is the period. That of PATH_UNKNOWN may be this:
 */
#define WHO_UNBORN 1 /* the kernel has had no event of the thread yet */

enum wait_kind {
	NO_WAIT,
	MARKED_WAIT, /* whom it is for is a guess, which a wake-up overrules */
	RUNTIME_WAIT,
	MPI_WAIT,
};

/* A helper thread that times out, does next to nothing and sleeps again has been waiting all along.
 */
struct timeouts {
	struct point *first; /* where the first of those sleeps began, or NULL */
	u32 call;
	bool is_in_doubt; /* until the call returns, and says whether it has timed out */
	u64 most_ran_ns; /* the thread's ran_ns up to which it has done next to nothing */
};

/* One of the program's threads. */
struct linked_thread {
	struct strand strand;
	const struct tracked_thread *thread; /* NULL if the row is no such thread's */
	/* What it has done since the strand's present, which is not in the graph yet. */
	struct span_cause cause;
	u64 until;

	enum wait_kind wait_kind;
	struct wait wait;
	struct point *entry; /* to that wait, which may be taken to have begun earlier */
	struct point *party; /* at which it meets others in that wait, or NULL */
	struct point *waker; /* the latest that a working thread woke it from in that wait */
	u64 party_key;
	struct point *first_poll; /* of the polls that have just found nothing, or NULL */
	u64 last_poll; /* when the last of them ended */

	struct timeouts timeouts;
	u64 ran_ns;

	bool is_counted; /* among the live threads */
	bool has_exited;
	u64 fatal_call_at; /* its latest call that may end its whole process */
	bool is_cut_off; /* it no longer decides when it ends */
	u64 worked_until;
	u64 noise_ns;
	u64 idle_ns; /* for which it waited for the program's other threads, or worked in vain */
};

struct linked_cpu {
	struct turns turns;
	struct idle_period sleep;
	struct preemptors preemptors;
	struct preemptor_turn preemptor; /* the latest, which is not in that log yet */
	u64 preemptor_until;
};

/* A time in which no thread of the program is alive. */
struct hole {
	u64 begin, end;
};

struct links {
	struct graph graph;
	const struct elapsed *elapsed;
	u32 n_cpus, n_rows;
	struct linked_thread *threads; /* by row */
	struct linked_cpu *cpus; /* by row */
	struct map by_id; /* the program's threads, by thread_id() */
	struct map outsiders; /* by thread_id() */
	u64 next_waker; /* of the outsider that is about to be woken */
	struct map exits; /* by process: a point for the exits of its threads and its children's */
	struct map parties; /* the points of marked waits at which nobody has left yet */
	struct map offers; /* by process: a map of its runtime's points, by key */
	struct map killers; /* by process: the thread that made the latest such call */
	u64 n_alive, n_top; /* live threads, and those of the program's first processes */
	struct linked_thread *last_exit;
	u64 last_birth;
	bool has_ended;
	const struct linked_thread *last; /* then: the thread in which the program ends, or NULL */
	VEC(struct hole) holes;
	u64 dead_ns;
	struct map noise; /* what each thief took from the program, by the key of a ledger */
	u64 work_ns; /* for which its threads ran their own code, outside waits */
	u64 crowded_ns; /* for which its threads waited behind each other */
};

struct links *links_new(const struct model *model, const struct tracked_thread *by_row,
			const struct elapsed *elapsed);
void links_free(struct links *l);

static inline struct linked_thread *linked(const struct links *l,
					   const struct tracked_thread *thread)
{
	return l && l->threads[thread->row].thread ? &l->threads[thread->row] : NULL;
}

/* Takes an annotation from ANNOTATION_BORN up to ANNOTATION_FORGET, on a thread's row. */
void links_take_annotation(struct links *l, const struct tracked_thread *thread,
			   const struct record *r);

/* A thread begins or ceases to be in a waiting region. */
void links_follow_marked_wait(struct links *l, const struct tracked_thread *thread, bool waits,
			      u64 now);

/* A new reference to a thread's present. NULL if @l is, or if it is not the program's. */
struct point *links_point(struct links *l, const struct tracked_thread *thread, u64 now);
/* Adds its present to the point at which it meets others. Both may be as for links_point(). */
void links_join(struct links *l, const struct tracked_thread *thread, struct point **party,
		u64 now);

/* A call of MPI. All zeros is one that the graph does not have. */
struct linked_call {
	struct linked_thread *own; /* until it returns */
	struct wait wait; /* from then on */
};

void links_enter_call(struct links *l, struct linked_call *call,
		      const struct tracked_thread *thread, enum mpi_kind kind, u64 now);
/* It may come before the return, in that instant, and up to @n_late times after it. */
void links_call_needs(struct links *l, struct linked_call *call, const struct point *point,
		      bool is_loose, u64 now);

/* It returns before the thread on a row is seen to come, and so has waited for that until now. */
void links_call_overtakes(struct links *l, struct linked_call *call, u32 row, u64 now);

enum call_outcome {
	CALL_UNDERSTOOD,
	CALL_NOT_UNDERSTOOD,
	CALL_FOUND_NOTHING,
};

void links_leave_call(struct links *l, struct linked_call *call, enum call_outcome outcome,
		      unsigned n_late, u64 now);
void links_free_call(struct links *l, struct linked_call *call);
