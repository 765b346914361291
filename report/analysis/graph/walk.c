#include "report/analysis/graph/walk.h"

#include "report/analysis/graph/entries.h"
#include "report/analysis/graph/preemptors.h"

void walk_start(struct walk *w, struct position from, u64 floor)
{
	w->at = from;
	w->floor = floor;
	w->bounds.n = 0;
	w->preempted.next_turn = 0;
}

static inline u64 time_before(const struct walk *w, u64 ns)
{
	return w->at.time - MIN(ns, w->at.time);
}

static inline enum path_part spinning(const struct walk *w)
{
	return w->bounds.n ? vec_last(&w->bounds)->spinning : PATH_WAITING;
}

/* After @ns, the walk is to go on from @place, unless an outer bound takes it elsewhere first. */
static void add_bound(struct walk *w, u64 ns, u64 place, enum path_part part)
{
	struct bound bound = { { time_before(w, ns), place }, part, w->strand };

	if (!w->bounds.n || bound.next.time > vec_last(&w->bounds)->next.time)
		vec_push(&w->bounds, bound);
}

/* The time back to which the walk stays on its strand, unless that leads elsewhere. */
static inline u64 next_stop(const struct walk *w)
{
	return MAX(w->floor, w->bounds.n ? vec_last(&w->bounds)->next.time : 0);
}

static inline void give_piece(struct walk *w, struct piece *piece, u64 ns)
{
	piece->strand = w->strand;
	piece->end = w->at.time;
	piece->begin = w->at.time = MAX(time_before(w, ns), next_stop(w));
	piece->is_in_transfer = spinning(w) == PATH_TRANSFER;
	if (unlikely(spinning(w) == PATH_NONE)) {
		if (w->strand == vec_last(&w->bounds)->strand && piece->cause.part >= PATH_IRQ &&
		    piece->cause.part <= PATH_PREEMPTED)
			piece->cause = (struct span_cause){ .region = piece->cause.region,
							    .part = PATH_WAITING };
		return;
	}
	if (piece->cause.part != PATH_WAITING)
		return;
	piece->cause.part = spinning(w);
	if (piece->cause.part == PATH_OWN && piece->cause.call) {
		piece->cause.part = PATH_SYSCALL;
		piece->cause.who = piece->cause.call;
	}
}

static void enter_tail(struct walk *w, const u8 *at, u64 place, enum path_part part)
{
	u64 tail = entry_number(&at), source = entry_link(&at, place);
	u64 before_detour = entry_number(&at), detour = entry_link(&at, place);

	add_bound(w, tail, source, part);
	if (detour)
		add_bound(w, before_detour, detour, part);
}

static void enter_preempted(struct walk *w, const u8 *at)
{
	u64 ns = entry_number(&at);

	w->preempted.begin = MAX(time_before(w, ns), next_stop(w));
	w->preempted.next_turn = entry_number(&at);
	w->preempted.region = entry_number(&at);
	w->preempted.cpu = entry_number(&at);
}

static void take_turn(struct walk *w, struct piece *piece)
{
	u64 left = w->at.time - w->preempted.begin;
	struct preemptor_turn turn =
		preemptors_read(w->graph, &w->preempted.next_turn, w->only_sums ? left : 0);

	piece->cause = preemptor_cause(turn.who, w->preempted.region, w->preempted.cpu);
	give_piece(w, piece, MIN(turn.ns, left));
	if (turn.ns >= left)
		w->preempted.next_turn = 0;
}

/* Returns whether the entry has given a piece. */
static inline bool take_entry(struct walk *w, struct piece *piece)
{
	u64 place = w->at.place;
	const u8 *at = scratch_at(&w->graph->log, place, false);
	const struct short_span *span = entry_short_span(at);

	if (span) {
		w->strand = span->strand;
		w->at.place = span->distance ? place - span->distance : 0;
		short_span_cause(span, &piece->cause);
		give_piece(w, piece, span->ns);
		return true;
	}

	u64 head = entry_number(&at);

	w->strand = entry_number(&at);
	w->at.place = entry_link(&at, place);
	if ((head & ENTRY_KIND_MASK) == ENTRY_GO_ON)
		enter_tail(w, at, place, head >> ENTRY_SHIFT);
	if ((head & ENTRY_KIND_MASK) == ENTRY_PREEMPTED)
		enter_preempted(w, at);
	if ((head & ENTRY_KIND_MASK) != ENTRY_SPAN)
		return false;

	u64 ns = entry_number(&at);

	entry_cause(&at, head, &piece->cause);

	u64 detour = head & ENTRY_FLAG ? entry_link(&at, place) : 0;

	if (unlikely(detour)) {
		add_bound(w, ns, w->at.place, spinning(w));
		w->at.place = detour;
		return false;
	}
	give_piece(w, piece, ns);
	return true;
}

bool walk_next(struct walk *w, struct piece *piece)
{
	while (w->at.time > w->floor && likely(!w->graph->log.error)) {
		if (unlikely(w->preempted.next_turn)) {
			take_turn(w, piece);
			return true;
		}
		if (w->bounds.n && vec_last(&w->bounds)->next.time == w->at.time) {
			w->at.place = w->bounds.at[--w->bounds.n].next.place;
		} else if (unlikely(!w->at.place)) {
			piece->cause = (struct span_cause){ .part = PATH_UNKNOWN };
			give_piece(w, piece, U64_MAX);
			return true;
		} else if (take_entry(w, piece)) {
			return true;
		}
	}
	return false;
}

void walk_free(struct walk *w)
{
	vec_free(&w->bounds);
}
