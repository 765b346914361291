#include "report/analysis/tracker/tracker.h"

#include "report/analysis/tracker/booking.h"
#include "report/analysis/tracker/cpus.h"
#include "report/analysis/tracker/instances.h"
#include "report/analysis/tracker/preempted.h"
#include "report/analysis/tracker/sleeps.h"
#include "report/analysis/tracker/spans.h"
#include "report/analysis/tracker/threads.h"
#include "report/analysis/tracker/wakes.h"

#define MANY_ROWS 256 /* more than stay in the cache */
#define STEP_AHEAD 8L /* records */
#define LEDGER_AHEAD 32 /* slots, at most */

static void tell_value(const struct tracker *t, const struct record *r)
{
	struct row_value fact = { r->type, r->row, r->time, r->value };

	vec_each(subscriber, &t->to.values[fact.type % TYPE_SLOTS])
		if (subscriber->on.type == fact.type)
			subscriber->on.call(subscriber->state, &fact);
}

static inline void take_value(struct tracker *t, const struct record *r)
{
	u8 readers = t->readers[r->type % TYPE_SLOTS];

	if (r->row <= t->n_cpus) {
		if (readers & TRACKED_ON_CPUS)
			cpu_take_value(t, &t->cpus[r->row], r);
	} else if (readers & TRACKED_ON_THREADS) {
		thread_take_value(t, &t->threads[r->row], r);
	}
	if (readers & SUBSCRIBED)
		tell_value(t, r);
}

/* A state that was still open when it went by may have turned out to be another state. */
static void amend_state(struct tracker *t, const struct record *closing)
{
	ticket open = closing->time;
	u64 row = map_get(&t->open_states, open);

	if (row && closing->kind == RECORD_STATE)
		t->threads[row].state = closing->what;
	map_remove(&t->open_states, open);
}

/* gcc drops the calls of a function that only prefetches, unless it is inlined first. */
static ALWAYS_INLINE void prefetch_all(const void *at, size_t size)
{
	for (size_t offset = 0; offset < size; offset += CACHE_LINE)
		__builtin_prefetch((const char *)at + offset);
}

/* The thread that a record is the first in a while to be about, or NULL. */
static inline const struct tracked_thread *newcomer(const struct tracker *t, const struct record *r)
{
	return r->row > t->n_cpus && r->row != r[-2].row && r->row != r[-1].row
		       ? &t->threads[r->row]
		       : NULL;
}

/*
 * Among thousands of rows, each thread is out of the cache when its turn comes. So it is asked for
 * in three steps, each of which finds the address for the next: the thread, its frame, and the
 * ledger.
 */
static ALWAYS_INLINE void look_ahead(const struct tracker *t, const struct record *r)
{
	const struct tracked_thread *thread;

	if (r[3 * STEP_AHEAD].row <= t->n_cpus)
		prefetch_all(&t->cpus[r[3 * STEP_AHEAD].row], sizeof(*t->cpus));
	if ((thread = newcomer(t, r + 3 * STEP_AHEAD)))
		prefetch_all(thread, offsetof(struct tracked_thread, sleep.checked_ns));
	if ((thread = newcomer(t, r + 2 * STEP_AHEAD)))
		__builtin_prefetch(innermost_ledger(thread, INSTANCE_REGION));
	if ((thread = newcomer(t, r + STEP_AHEAD))) {
		const struct map *ledger = innermost_ledger(thread, INSTANCE_REGION);

		prefetch_all(ledger->slots,
			     MIN(ledger->mask, LEDGER_AHEAD) * sizeof(*ledger->slots));
	}
}

void tracker_follow(struct tracker *t, const struct record *records, size_t count, ticket first)
{
	for (const struct record *r = records; r < records + count; r++) {
		__builtin_prefetch((const char *)r + RING_AHEAD);
		if (t->n_rows > MANY_ROWS && records + count - r > 3 * STEP_AHEAD)
			look_ahead(t, r);
		if (unlikely(r->time >= t->quotas.due) && r->phase != RECORD_CLOSE)
			quotas_catch_up(&t->quotas, &t->to, r->time);
		if (likely(r->kind == RECORD_EVENT)) {
			take_value(t, r);
		} else if (unlikely(r->phase == RECORD_CLOSE)) {
			amend_state(t, r);
		} else if (r->kind == RECORD_ANNOTATION && r->row <= t->n_cpus) {
			cpu_take_annotation(t, &t->cpus[r->row], r);
		} else if (r->kind == RECORD_ANNOTATION) {
			thread_take_annotation(t, &t->threads[r->row], r);
		} else if (r->kind == RECORD_STATE && r->row <= t->n_cpus) {
			cpu_take_state(t, &t->cpus[r->row], r->what, r->time);
		} else if (r->kind == RECORD_STATE) {
			thread_take_state(t, &t->threads[r->row], r->what, r->time);
			if (r->phase == RECORD_OPEN)
				map_put(&t->open_states, first + (r - records), r->row);
		}
	}
}

void tracker_finish(struct tracker *t, u64 end)
{
	quotas_catch_up(&t->quotas, &t->to, end);
	if (t->links)
		wakes_finish(t->links, end);
	for (u32 row = 1; row <= t->n_cpus; row++)
		cpu_finish(t, &t->cpus[row], end);
	for (u32 row = t->n_cpus + 1; row <= t->n_rows; row++)
		thread_take_state(t, &t->threads[row], STATE_NOT_ALIVE, end);
	/* Only now has every thread booked its last interval to the instances of its fiber. */
	for (u32 row = t->n_cpus + 1; row <= t->n_rows; row++)
		for (enum instance_kind kind = 0; kind < INSTANCE_KINDS; kind++)
			instances_abandon(&t->to, &t->threads[row], kind, 0, end);
	for (u32 row = t->n_cpus + 1; row <= t->n_rows; row++)
		sleeps_finish(&t->elapsed, &t->threads[row]);
	instances_abandon_paused(&t->to, &t->paused_tasks, end);
	mpi_finish(&t->mpi, end);
}

static void add_node(struct tracker *t, const struct node *node)
{
	t->elapsed.n_blind += node->coverage.some_cpus_only || node->coverage.strays_until;
	vec_each(each, &node->cpus) {
		const struct cpu *cpu = *each;

		if (cpu && cpu->lane.row)
			t->cpus[cpu->lane.row] =
				(struct tracked_cpu){ cpu->lane.row,
						      node,
						      cpu,
						      .state = STATE_UNKNOWN,
						      .owner = OWNER_UNKNOWN,
						      .preempted.elapsed = &t->elapsed };
	}
	vec_each(row, &node->shared_rows.free)
		t->threads[*row].of_program = true;
	vec_each(each, &node->threads) {
		const struct thread *thread = *each;

		if (!thread->lane.row)
			continue;
		t->threads[thread->lane.row].thread = thread;
		t->threads[thread->lane.row].of_program =
			thread_in_program(thread) || !node->program.name;
	}
}

struct tracker *tracker_new(const struct model *model)
{
	struct tracker *t = xcalloc_apart(1, sizeof(*t));

	t->model = model;
	t->mpi.to = &t->to;
	t->n_cpus = layout_cpus(&model->timeline.layout);
	t->n_rows = model->timeline.layout.rows.n;
	t->cpus = xcalloc_apart(t->n_cpus + 1, sizeof(*t->cpus));
	t->threads = xcalloc_apart(t->n_rows + 1, sizeof(*t->threads));
	for (u32 row = t->n_cpus + 1; row <= t->n_rows; row++) {
		t->threads[row] = (struct tracked_thread){ row, .state = STATE_UNKNOWN,
							   .call = { .least_ns = U64_MAX,
								     .least_gap_ns = U64_MAX },
							   .share.clock = &t->elapsed.none };
		instances_init(&t->threads[row]);
	}
	t->elapsed.n[ACTIVITY_NONE] = t->n_rows - t->n_cpus;
	vec_each(node, &model->nodes)
		add_node(t, *node);
	quotas_init(&t->quotas, model, t->cpus);
	cpus_note_types(t);
	threads_note_types(t);
	if (model->timeline.takes_links) {
		t->links = t->mpi.links = links_new(model, t->threads, &t->elapsed);
		tracker_subscribe(t, &span_callbacks, t->links);
		tracker_subscribe(t, &wake_callbacks, t->links);
	}
	return t;
}

void tracker_free(struct tracker *t)
{
	for (u32 row = 1; row <= t->n_cpus; row++)
		preempted_free(&t->cpus[row].preempted);
	for (u32 row = t->n_cpus + 1; row <= t->n_rows; row++) {
		instances_free(&t->threads[row]);
		vec_free(&t->threads[row].preemption.booked);
	}
	subscribers_free(&t->to);
	mpi_finish(&t->mpi, 0);
	links_free(t->links);
	map_free(&t->open_states);
	quotas_free(&t->quotas);
	instances_free_paused(&t->paused_tasks);
	free(t->cpus);
	free(t->threads);
	free(t);
}

struct tracked_rows tracker_rows(const struct tracker *t)
{
	return (struct tracked_rows){
		.cpus = { t->cpus + 1, t->n_cpus },
		.threads = { t->threads + t->n_cpus + 1, t->n_rows - t->n_cpus },
		.elapsed = &t->elapsed,
		.links = t->links,
	};
}

void tracker_subscribe(struct tracker *t, const struct callbacks *on, void *state)
{
	subscribers_add(&t->to, on, state);
	for (size_t slot = 0; slot < TYPE_SLOTS; slot++)
		if (t->to.values[slot].n)
			t->readers[slot] |= SUBSCRIBED;
}

const u8 *tracker_types(const struct tracker *t)
{
	return t->readers;
}
