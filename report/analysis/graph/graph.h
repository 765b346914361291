/*
 * The graph of who waited for whom. A strand is one thread's life, as a chain of spans. A point is
 * a moment of a strand that others may wait for. A wait needs some points, and its tail is what
 * follows the latest of them. A detour says what another strand did during a span or a tail.
 *
 * The graph goes into a scratch log as it is built, so only the points that are held take memory.
 */
#pragma once

#include "lib/scratch.h"
#include "model/timeline/types.h"

/* How a span was spent. */
struct span_cause {
	u64 who; /* as in a ledger; see tracker/links.h for the parts that no ledger has */
	u64 region; /* a key_pair() of the source and the name of the innermost instance, or 0 */
	u32 call; /* the value of TYPE_SYSCALL that it sleeps or waits in, or 0 */
	u32 stack; /* with which it left its CPU, or 0 */
	u32 cpu; /* the row of the CPU on which it was kept from running, or 0 */
	enum path_part part;
};

/* These two go member by member, since a cause is as a rule just written, and a wider load would
 * stall. */
static inline bool causes_equal(const struct span_cause *a, const struct span_cause *b)
{
	return a->part == b->part && a->who == b->who && a->call == b->call &&
	       a->region == b->region && a->stack == b->stack && a->cpu == b->cpu;
}

static inline void cause_copy(struct span_cause *to, const struct span_cause *from)
{
	to->who = from->who;
	to->region = from->region;
	to->call = from->call;
	to->stack = from->stack;
	to->cpu = from->cpu;
	to->part = from->part;
}

/* Where a strand was at some time. */
struct position {
	u64 time;
	u64 place; /* of the entry that ends then, or 0 */
};

#define COMEBACKS 8 /* A partner may lose its CPU again before it is known to be one. */

/* All zeros but for the id is one that has no past. */
struct strand {
	u64 id; /* a row, or from STRAND_OUTSIDE on a thread_id() */
	struct position now;
	struct position comebacks[COMEBACKS]; /* when it got a CPU within a wait, latest first */
	u64 left_at; /* when it last lost its CPU within a wait */
};

#define STRAND_OUTSIDE BIT(32)

struct point {
	struct position at;
	const struct strand *strand;
	/* The latest of the strands that wait at this point, its strand, and the latest of the
	 * others. */
	struct position comeback, other_comeback;
	const struct strand *came_back;
	/* Its strand has a part in what others wait for here while it is open, and so until then.
	 */
	u32 n_open;
	u64 closed_at;
	u32 slot, references;
	bool is_shared; /* it stands for several moments */
};

struct wait {
	struct strand *strand;
	/*
	 * What PATH_WAITING stands for in its tail. PATH_NONE says that it waits for something
	 * unknown, so that whatever befalls it while it spins counts as waiting too.
	 */
	enum path_part spinning;
	struct point *begin;
	struct position source; /* where its tail begins */
	struct position detour;
	u64 place; /* 0 until it has ended. Only then are the following set. */
	u64 end, previous;
	u64 running_since;
	u64 ran_from, ran_until; /* its turn on a CPU before that */
	u64 blank; /* the place for the next point that comes late */
};

struct graph {
	struct scratch log;
	struct scratch preemptors; /* see preemptors.h */
	u32 n_slots;
	VEC(struct point *) spare;
};

void graph_free(struct graph *g);

/* Lengthens a strand up to @end. @detour is the place at which another strand is then, or 0. */
void graph_add_span(struct graph *g, struct strand *strand, u64 end, const struct span_cause *cause,
		    u64 detour);
/* The same, by the turns of a CPU's preemptors. The one at @last_turn ends at @end. */
void graph_add_preempted(struct graph *g, struct strand *strand, u64 end, u64 last_turn, u64 region,
			 u32 cpu);
/* The strand has waited for @other until other's present, and goes on at once. */
void graph_jump(struct graph *g, struct strand *strand, const struct strand *other);
/* The same, but nothing that the strand did before matters any more. */
void graph_cut_off(struct graph *g, struct strand *strand, const struct strand *other);

/* A reference to the strand's present. The strand must last as long as the point. */
struct point *graph_point(struct graph *g, const struct strand *strand);
/* Makes @point, which may be NULL, also stand for the strand's present. */
void graph_gather(struct graph *g, struct point **point, const struct strand *strand);

/* These take NULL too. */
static inline void point_open(struct point *point)
{
	if (point)
		point->n_open++;
}

static inline void point_close(struct point *point, u64 now)
{
	if (point && point->n_open) {
		point->n_open--;
		point->closed_at = now;
	}
}

/* A strand that waits at the point has just got a CPU. */
static inline void point_take_comeback(struct point *point, const struct strand *strand)
{
	if (point->came_back != strand)
		point->other_comeback = point->comeback;
	point->came_back = strand;
	point->comeback = strand->comebacks[0];
}

struct point *point_hold(struct point *point);
void point_drop(struct graph *g, struct point **point);

/* Takes over a reference to the strand's own point at which the wait began. */
void wait_begin(struct wait *wait, struct strand *strand, struct point *begin,
		enum path_part spinning);
/*
 * Call it with the strand at the wait's end. A point that is needed loosely counts only if the wait
 * for it was long, and not on an ideal network.
 */
void wait_need(struct graph *g, struct wait *wait, const struct point *point, bool is_loose);
/* After this, wait_need() may be called @n_late times more. */
void wait_end(struct graph *g, struct wait *wait, unsigned n_late);

static inline bool wait_is_released(const struct wait *wait)
{
	return wait->source.time > wait->begin->at.time;
}
