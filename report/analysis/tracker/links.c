#include "report/analysis/tracker/links.h"

#include "report/analysis/tracker/outsiders.h"
#include "report/analysis/tracker/spans.h"
#include "report/analysis/tracker/wakes.h"

#define POLL_GAP_NS 2000 /* two polls that lie closer are one wait */
#define CALL_PARTY BIT(32) /* the keys of other parties are names */

struct links *links_new(const struct model *model, const struct tracked_thread *by_row,
			const struct elapsed *elapsed)
{
	struct links *l = xcalloc_apart(1, sizeof(*l));

	l->elapsed = elapsed;
	l->n_cpus = layout_cpus(&model->timeline.layout);
	l->n_rows = model->timeline.layout.rows.n;
	l->threads = xcalloc_apart(l->n_rows + 1, sizeof(*l->threads));
	l->cpus = xcalloc_apart(l->n_cpus + 1, sizeof(*l->cpus));
	for (const struct tracked_thread *t = by_row + l->n_cpus + 1; t <= by_row + l->n_rows;
	     t++) {
		if (!t->thread || !t->thread->is_linked)
			continue;
		l->threads[t->row] = (struct linked_thread){ { t->row }, t };
		map_put_ptr(&l->by_id, thread_id(t->thread), &l->threads[t->row]);
	}
	return l;
}

static void drop_points(struct links *l, struct map *points)
{
	map_each(slot, points)
		point_drop(&l->graph, &(struct point *){ slot->ptr });
	map_free(points);
}

void links_free(struct links *l)
{
	if (!l)
		return;
	for (u32 row = 1; row <= l->n_rows; row++) {
		links_drop_wait(l, &l->threads[row]);
		point_drop(&l->graph, &l->threads[row].first_poll);
		point_drop(&l->graph, &l->threads[row].timeouts.first);
	}
	for (u32 row = 1; row <= l->n_cpus; row++)
		preemptors_free(&l->cpus[row].preemptors);
	map_each(slot, &l->offers)
		drop_points(l, slot->ptr);
	map_free_all(&l->offers);
	drop_points(l, &l->exits);
	drop_points(l, &l->parties);
	outsiders_free(l);
	graph_free(&l->graph);
	map_free(&l->by_id);
	map_free(&l->killers);
	map_free(&l->noise);
	vec_free(&l->holes);
	free(l->threads);
	free(l->cpus);
	free(l);
}

static void forget_point(struct links *l, struct map *points, u64 key)
{
	struct point *point = map_ptr(points, key);

	map_remove(points, key);
	point_drop(&l->graph, &point);
}

void links_drop_wait(struct links *l, struct linked_thread *own)
{
	/* Once a thread has left, those who come next meet anew. */
	if (own->party_key && map_ptr(&l->parties, own->party_key) == own->party)
		forget_point(l, &l->parties, own->party_key);
	point_close(own->entry, own->until);
	point_drop(&l->graph, &own->entry);
	point_drop(&l->graph, &own->wait.begin);
	point_drop(&l->graph, &own->party);
	point_drop(&l->graph, &own->waker);
	own->party_key = 0;
	own->wait_kind = NO_WAIT;
}

/* A runtime's thread that nothing else has told of has been without work from the start. */
static void begin_wait(struct links *l, struct linked_thread *own, enum wait_kind kind, u64 now)
{
	bool is_new = kind == RUNTIME_WAIT && !own->until && own->thread->state == STATE_UNKNOWN;
	struct strand *strand = is_new ? &own->strand : strand_now(l, own, now);

	links_drop_wait(l, own);
	point_drop(&l->graph, &own->timeouts.first);
	own->wait_kind = kind;
	wait_begin(&own->wait, strand, graph_point(&l->graph, strand), PATH_WAITING);
	own->entry = point_hold(own->wait.begin);
	point_open(own->entry);
}

/* A wake-up tells whom a wait was for, if nothing else does. */
static void end_wait(struct links *l, struct linked_thread *own, unsigned n_late, u64 now)
{
	strand_now(l, own, now);
	if (own->party_key && !(own->wait_kind == MARKED_WAIT && own->waker))
		wait_need(&l->graph, &own->wait, own->party, false);
	if (!wait_is_released(&own->wait))
		wait_need(&l->graph, &own->wait, own->waker, false);
	wait_end(&l->graph, &own->wait, n_late);
	own->idle_ns += own->wait.source.time - own->wait.begin->at.time;
	own->worked_until = now;
}

static void join(struct links *l, struct linked_thread *own, struct point **party, u64 now)
{
	graph_gather(&l->graph, party, strand_now(l, own, now));
	/* A task's end joins a barrier first, and then releases the task's successors. */
	if (own->wait_kind && !own->party)
		own->party = point_hold(*party);
}

static void join_by_key(struct links *l, struct linked_thread *own, struct map *points, u64 key,
			u64 now)
{
	struct point *point = map_ptr(points, key);

	join(l, own, &point, now);
	map_put_ptr(points, key, point);
}

static void join_party(struct links *l, struct linked_thread *own, u64 key, u64 now)
{
	join_by_key(l, own, &l->parties, key, now);
	own->party_key = key;
}

/* The outermost waiting region that is open, as a name. */
static u32 name_of_wait(const struct tracked_thread *thread)
{
	const struct frame_stack *open = &(thread->fiber ?: thread)->open[INSTANCE_REGION];

	for (size_t depth = 1; depth <= open->depth; depth++)
		if (open->frames.at[depth].is_wait)
			return open->frames.at[depth].name;
	return 0;
}

void links_follow_marked_wait(struct links *l, const struct tracked_thread *thread, bool waits,
			      u64 now)
{
	struct linked_thread *own = linked(l, thread);

	if (own && waits && !own->wait_kind) {
		begin_wait(l, own, MARKED_WAIT, now);
		if (name_of_wait(thread))
			join_party(l, own, name_of_wait(thread), now);
	} else if (own && !waits && own->wait_kind == MARKED_WAIT) {
		if (!own->waker && !(own->party && own->party->is_shared))
			own->wait.spinning = PATH_NONE;
		end_wait(l, own, 0, now);
		links_drop_wait(l, own);
	}
}

static struct map *offers_of(struct links *l, const struct linked_thread *own)
{
	uintptr_t process = (uintptr_t)own->thread->thread->process;

	if (!map_ptr(&l->offers, process))
		map_put_ptr(&l->offers, process, NEW(struct map));
	return map_ptr(&l->offers, process);
}

static void take_runtime_link(struct links *l, struct linked_thread *own, const struct record *r)
{
	struct map *offers = offers_of(l, own);

	if (r->what == ANNOTATION_FORGET || (r->to_row & LINK_REPLACES))
		forget_point(l, offers, r->value);
	if (r->what == ANNOTATION_OFFER)
		join_by_key(l, own, offers, r->value, r->time);
	if ((r->what == ANNOTATION_WAIT ||
	     (r->what == ANNOTATION_NEED && map_ptr(offers, r->value))) &&
	    own->wait_kind < RUNTIME_WAIT)
		begin_wait(l, own, RUNTIME_WAIT, r->time);
	if (own->wait_kind != RUNTIME_WAIT)
		return;
	if (r->what == ANNOTATION_NEED) {
		strand_now(l, own, r->time);
		wait_need(&l->graph, &own->wait, map_ptr(offers, r->value),
			  r->to_row & LINK_IS_LOOSE);
	} else if (r->what == ANNOTATION_GO_ON) {
		end_wait(l, own, 0, r->time);
		links_drop_wait(l, own);
	}
}

void links_take_annotation(struct links *l, const struct tracked_thread *thread,
			   const struct record *r)
{
	struct linked_thread *own = linked(l, thread);

	if (!own)
		return;
	if (r->what == ANNOTATION_BORN)
		wakes_take_birth(l, own, r->value, r->time);
	else if (r->what != ANNOTATION_CALL_KIND)
		take_runtime_link(l, own, r);
	else
		wakes_take_call(l, own, r->value, r->time);
}

struct point *links_point(struct links *l, const struct tracked_thread *thread, u64 now)
{
	struct linked_thread *own = linked(l, thread);

	if (own && own->wait_kind && own->entry->at.time == now)
		return point_hold(own->entry);
	return own ? graph_point(&l->graph, strand_now(l, own, now)) : NULL;
}

void links_join(struct links *l, const struct tracked_thread *thread, struct point **party, u64 now)
{
	if (linked(l, thread))
		join(l, linked(l, thread), party, now);
}

static bool may_end_polling(enum mpi_kind kind)
{
	return kind == KIND_TEST || kind == KIND_IPROBE || kind == KIND_WAIT ||
	       kind == KIND_PROBE || kind == KIND_RECEIVE;
}

void links_enter_call(struct links *l, struct linked_call *call,
		      const struct tracked_thread *thread, enum mpi_kind kind, u64 now)
{
	struct linked_thread *own = call->own = linked(l, thread);

	if (!own)
		return;
	if (now - own->last_poll > POLL_GAP_NS || !may_end_polling(kind))
		point_drop(&l->graph, &own->first_poll);
	begin_wait(l, own, MPI_WAIT, now);
	if (kind == KIND_START || kind == KIND_FINISH)
		join_party(l, own, CALL_PARTY | kind, now);
}

/* The call that finds something has waited since the first of the polls before it. */
static void include_polls(struct links *l, struct linked_thread *own)
{
	if (!own->first_poll)
		return;
	point_drop(&l->graph, &own->wait.begin);
	wait_begin(&own->wait, &own->strand, own->first_poll, PATH_WAITING);
	own->first_poll = NULL;
}

void links_call_needs(struct links *l, struct linked_call *call, const struct point *point,
		      bool is_loose, u64 now)
{
	struct linked_thread *own = call->own;

	if (call->wait.begin) {
		wait_need(&l->graph, &call->wait, point, is_loose);
	} else if (own && own->wait_kind == MPI_WAIT) {
		strand_now(l, own, now);
		include_polls(l, own);
		wait_need(&l->graph, &own->wait, point, is_loose);
	}
}

void links_call_overtakes(struct links *l, struct linked_call *call, u32 row, u64 now)
{
	const struct tracked_thread *partner = l->threads[row].thread;
	struct point *point =
		partner && partner->state != STATE_NOT_ALIVE ? links_point(l, partner, now) : NULL;

	links_call_needs(l, call, point, false, now);
	point_drop(&l->graph, &point);
}

void links_leave_call(struct links *l, struct linked_call *call, enum call_outcome outcome,
		      unsigned n_late, u64 now)
{
	struct linked_thread *own = call->own;

	call->own = NULL;
	if (!own || own->wait_kind != MPI_WAIT)
		return;
	if (outcome == CALL_FOUND_NOTHING) {
		own->first_poll = own->first_poll ?: point_hold(own->wait.begin);
		own->last_poll = now;
	} else if (n_late) {
		include_polls(l, own);
	} else {
		point_drop(&l->graph, &own->first_poll);
	}
	own->wait.spinning = outcome == CALL_NOT_UNDERSTOOD ? PATH_OWN : PATH_TRANSFER;
	end_wait(l, own, n_late, now);
	call->wait = own->wait;
	point_hold(call->wait.begin);
	links_drop_wait(l, own);
}

void links_free_call(struct links *l, struct linked_call *call)
{
	if (l)
		point_drop(&l->graph, &call->wait.begin);
}
