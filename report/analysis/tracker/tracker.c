#include "report/analysis/tracker/tracker.h"

#include "model/stacks.h"
#include "report/analysis/tracker/booking.h"
#include "report/analysis/tracker/calls.h"
#include "report/analysis/tracker/instances.h"
#include "report/analysis/tracker/mpi.h"
#include "report/analysis/tracker/outsiders.h"
#include "report/analysis/tracker/preempted.h"
#include "report/analysis/tracker/quotas.h"
#include "report/analysis/tracker/sleeps.h"
#include "report/analysis/tracker/spans.h"
#include "report/analysis/tracker/wakes.h"

#define MANY_ROWS 256 /* more than stay in the cache */
#define STEP_AHEAD 8L /* records */
#define LEDGER_AHEAD 32 /* slots, at most */

/* Most values are of types that nobody reads. These bits, for each slot of types, say who may. */
enum {
	TRACKED_ON_CPUS = 1,
	TRACKED_ON_THREADS = 2,
	SUBSCRIBED = 4
};

struct tracker {
	const struct model *model;
	struct subscribers to;
	u32 n_cpus, n_rows;
	struct tracked_cpu *cpus; /* by row */
	struct tracked_thread *threads; /* by row; the entries for the CPUs' rows are unused */
	struct quotas quotas;
	struct waits waits;
	struct mpi_tracker mpi;
	struct elapsed elapsed;
	struct links *links; /* or NULL */
	struct map open_states; /* the row of each state that is still open, by its ticket */
	struct map paused_tasks; /* see instances.h */
	u8 readers[TYPE_SLOTS];
};

/* The types that take_cpu_value() and take_thread_value() read, besides those of stalls. */
static const u32 cpu_types[] = { TYPE_OWNER, TYPE_TID, TYPE_INTERRUPT, TYPE_FREQUENCY, TYPE_LOSS };
static const u32 thread_types[] = { TYPE_SYSCALL,  TYPE_PLACEMENT, TYPE_FAULT,
				    TYPE_SAMPLE,   TYPE_WAITING,   TYPE_RUNTIME_WAITING,
				    TYPE_MPI_CALL, TYPE_MPI_SITE,  TYPE_USEFUL };

static void set_cpu_state(struct tracker *t, struct tracked_cpu *cpu, enum state state, u64 now)
{
	tell(&t->to, cpu_state_change, &(struct cpu_state_change){ cpu, now, state });
	cpu->in_state[cpu->state] += now - cpu->state_since;
	cpu->state_since = now;
	cpu->previous_state = cpu->state;
	cpu->state = state;
}

static void follow_quota(struct tracker *t, struct tracked_cpu *cpu, u64 now)
{
	if (unlikely(cpu->throttling->is_on))
		quotas_follow(&t->quotas, cpu, now);
}

static void set_owner(struct tracker *t, struct tracked_cpu *cpu, u64 owner, u64 now)
{
	cpu->serving = owner == OWNER_IRQ || owner == OWNER_SOFT_IRQ ? owner : 0;
	if (cpu->serving || owner == cpu->owner)
		return;
	book_turn(&t->to, cpu, now);
	tell(&t->to, owner_change, &(struct owner_change){ cpu, now, owner });
	cpu->owner = owner;
	follow_quota(t, cpu, now);
}

/* The view draws only the innermost interrupt. A return to an outer one ends those inside it. */
static void set_interrupt(struct tracker *t, struct tracked_cpu *cpu, u64 value)
{
	unsigned depth = value ? cpu->depth : 0;

	while (depth && cpu->interrupts[depth - 1] != value)
		depth--;
	if (value && !depth && cpu->depth < INTERRUPT_DEPTH) {
		cpu->interrupts[cpu->depth++] = value;
		return;
	}
	for (; cpu->depth > depth; cpu->depth--)
		tell(&t->to, interrupt_end, &(struct interrupt_end){ cpu, cpu->depth - 1 });
}

static void set_current(struct tracker *t, struct tracked_cpu *cpu, struct tracked_thread *next,
			u64 now)
{
	tell(&t->to, cpu_switch, &(struct cpu_switch){ cpu, now, next });
	cpu->current = next;
}

static void set_tid(struct tracked_cpu *cpu, u32 tid, u64 now)
{
	cpu->previous_tid = cpu->tid;
	cpu->tid = tid;
	cpu->tid_since = now;
}

static void follow_gap(struct tracker *t, struct tracked_cpu *cpu, u64 kind, u64 now)
{
	bool is_in_gap = kind == LOSS_RECORDS || kind == LOSS_PAUSED;

	elapsed_change_blindness(&t->elapsed, is_in_gap - cpu->is_in_gap, now);
	cpu->is_in_gap = is_in_gap;
}

static inline void take_cpu_value(struct tracker *t, struct tracked_cpu *cpu,
				  const struct record *r)
{
	switch (r->type) {
	case TYPE_OWNER:
		book_cpu(&t->to, cpu, r->time);
		set_owner(t, cpu, r->value, r->time);
		break;
	case TYPE_TID:
		book_cpu(&t->to, cpu, r->time);
		set_tid(cpu, r->value, r->time);
		break;
	case TYPE_LOSS:
		follow_gap(t, cpu, r->value, r->time);
		break;
	case TYPE_INTERRUPT:
		book_cpu(&t->to, cpu, r->time);
		set_interrupt(t, cpu, r->value == INTERRUPT_UNKNOWN ? 0 : r->value);
		break;
	case TYPE_FREQUENCY:
		book_cpu(&t->to, cpu, r->time);
		cpu->mhz = r->value;
		break;
	}
}

static void end_preemption(struct tracker *t, struct tracked_thread *thread, u64 now)
{
	struct tracked_cpu *cpu = thread->preempted_from;

	preempted_leave(thread);
	follow_quota(t, cpu, now);
	if (!cpu->preempted.threads.n)
		tell(&t->to, preemption_end, cpu);
}

static void set_thread_state(struct tracker *t, struct tracked_thread *thread, enum state state,
			     u64 now)
{
	book_thread_and_cpu(&t->to, thread, now);
	elapsed_advance(&t->elapsed, now);
	tell(&t->to, thread_state_change, &(struct thread_state_change){ thread, now, state });
	sleeps_follow(&t->to, &t->elapsed, t->model, thread, state, now);
	if (thread->preempted_from)
		end_preemption(t, thread, now);
	/* A thread that was woken before it left its CPU is runnable, but nobody preempted it. */
	thread->preempted =
		thread->state == STATE_RUNNING && state == STATE_RUNNABLE && !thread->woken;
	if (thread->preempted && thread->cpu) {
		preempted_join(thread, thread->cpu, now);
		follow_quota(t, thread->cpu, now);
	}
	if (state == STATE_NOT_ALIVE && thread->state != STATE_NOT_ALIVE)
		thread->exited_at = now;
	thread->in_state[thread->state] += now - thread->state_since;
	thread->state_since = now;
	thread->state = state;
	if (state != STATE_RUNNABLE)
		thread->woken_from = 0;
	if (state != STATE_RUNNABLE && !state_is_sleep(state))
		thread->left_at = 0;
	if (state == STATE_UNKNOWN)
		thread->last_cpu = NULL;
	if (state == STATE_NOT_ALIVE)
		waits_set(&t->waits, &t->to, thread, 0, now);
	elapsed_follow(&t->elapsed, thread, now);
}

static void forget_wakeup(struct tracked_thread *thread)
{
	thread->woken = false;
	thread->waker = 0;
}

/* @cpu_row is 0 when the thread leaves its CPU. */
static void place_thread(struct tracker *t, struct tracked_thread *thread, u64 cpu_row, u64 now)
{
	struct tracked_cpu *cpu = cpu_row && cpu_row <= t->n_cpus ? &t->cpus[cpu_row] : NULL;

	book_thread_and_cpu(&t->to, thread, now);
	if (thread->cpu && thread->cpu->current == thread)
		set_current(t, thread->cpu, NULL, now);
	thread->cpu = cpu;
	thread->on_hidden_cpu = cpu_row && !cpu;
	if (!cpu)
		return;
	book_cpu(&t->to, cpu, now);
	thread->throttled_ns =
		unlikely(cpu->throttling->is_on) && thread->woken && thread->of_program
			? quotas_claim(&t->quotas, cpu->throttling, now - thread->woken_at, now)
			: 0;
	set_current(t, cpu, thread, now);
	thread->last_cpu = cpu;
	if (thread->woken)
		tell(&t->to, wakeup_end,
		     &(struct wakeup_end){ thread, cpu, thread->woken_at, now });
	forget_wakeup(thread);
}

static void set_waiting(struct tracker *t, struct tracked_thread *thread, unsigned bit,
			const struct record *r)
{
	struct tracked_cpu *preempted_from = thread->preempted_from;

	book_thread_and_cpu(&t->to, thread, r->time);
	elapsed_advance(&t->elapsed, r->time);
	/* A CPU counts its preempted threads by whether they wait. */
	if (preempted_from)
		preempted_leave(thread);
	waits_set(&t->waits, &t->to, thread,
		  r->value ? thread->waiting | bit : thread->waiting & ~bit, r->time);
	if (preempted_from)
		preempted_join(thread, preempted_from, r->time);
	elapsed_follow(&t->elapsed, thread, r->time);
}

static void take_if_stall(struct tracker *t, struct tracked_thread *thread, const struct record *r)
{
	for (size_t kind = 0; kind < STALL_KINDS; kind++) {
		if (r->type != stall_kinds[kind].type)
			continue;
		book_thread(&t->to, thread, r->time);
		thread->stalls[kind] = r->value;
	}
}

static inline void take_thread_value(struct tracker *t, struct tracked_thread *thread,
				     const struct record *r)
{
	switch (r->type) {
	case TYPE_SYSCALL:
		book_thread(&t->to, thread, r->time);
		calls_follow(&t->to, thread, r->value, r->time);
		break;
	case TYPE_PLACEMENT:
		place_thread(t, thread, r->value, r->time);
		break;
	case TYPE_FAULT:
		book_amount(thread, item_key(ITEM_FAULTS, 0), r->value);
		break;
	case TYPE_SAMPLE:
		book_amount(thread, item_key(ITEM_SAMPLES, r->value), 1);
		break;
	case TYPE_WAITING:
		set_waiting(t, thread, WAITS_IN_REGION, r);
		links_follow_marked_wait(t->links, thread, r->value, r->time);
		break;
	case TYPE_RUNTIME_WAITING:
		set_waiting(t, thread, WAITS_IN_RUNTIME, r);
		break;
	case TYPE_MPI_CALL:
	case TYPE_MPI_SITE:
		mpi_take_value(&t->mpi, thread, r);
		break;
	case TYPE_USEFUL:
		book_thread(&t->to, thread, r->time);
		break;
	default:
		take_if_stall(t, thread, r);
	}
}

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
			take_cpu_value(t, &t->cpus[r->row], r);
	} else if (readers & TRACKED_ON_THREADS) {
		take_thread_value(t, &t->threads[r->row], r);
	}
	if (readers & SUBSCRIBED)
		tell_value(t, r);
}

static void switch_fiber(struct tracker *t, struct tracked_thread *thread, u32 fiber_row, u64 now)
{
	book_thread(&t->to, thread, now);
	waits_book(&t->waits, thread, now);
	if (thread->fiber)
		thread->fiber->host = NULL;
	thread->fiber = fiber_row ? &t->threads[fiber_row] : NULL;
	if (thread->fiber) {
		book_thread(&t->to, thread->fiber, now);
		thread->fiber->host = thread;
	}
}

static void wake(struct tracker *t, struct tracked_thread *thread, const struct record *r)
{
	const struct tracked_cpu *cpu = r->to_row ? &t->cpus[r->to_row] : NULL;

	thread->woken = true;
	thread->woken_at = r->time;
	if (r->value)
		thread->waker = WHO_IS_THREAD | r->value;
	else
		thread->waker = cpu ? innermost_interrupt(cpu) : 0;
	tell(&t->to, wakeup, &(struct wakeup){ thread, cpu });
}

static void take_sample(struct tracker *t, struct tracked_thread *thread, const struct record *r)
{
	const struct sample sample = { thread, r->value & (BIT(STACK_BITS) - 1),
				       r->value >> STACK_BITS, r->time };

	book_amount(thread, item_key(ITEM_SAMPLED_AT, sample.stack), sample.period);
	tell(&t->to, sample, &sample);
}

static void take_annotation(struct tracker *t, struct tracked_thread *thread,
			    const struct record *r)
{
	switch ((enum annotation)r->what) {
	case ANNOTATION_REGION_BEGIN:
	case ANNOTATION_WAITING_BEGIN:
		instances_begin(&t->to, &t->waits, thread, INSTANCE_REGION, r);
		break;
	case ANNOTATION_REGION_END:
		instances_end(&t->to, &t->waits, thread, INSTANCE_REGION, r);
		break;
	case ANNOTATION_TASK_BEGIN:
		instances_begin(&t->to, &t->waits, thread, INSTANCE_TASK, r);
		break;
	case ANNOTATION_TASK_END:
		instances_end(&t->to, &t->waits, thread, INSTANCE_TASK, r);
		if (thread->waiting && thread->booked_until == r->time)
			elapsed_follow(&t->elapsed, thread, r->time);
		break;
	case ANNOTATION_TASK_PAUSE:
		instances_pause(&t->to, &t->waits, &t->paused_tasks, thread, r);
		break;
	case ANNOTATION_TASK_RESUME:
		instances_resume(&t->paused_tasks, thread, r);
		break;
	case ANNOTATION_FIBER:
		switch_fiber(t, thread, r->to_row, r->time);
		break;
	case ANNOTATION_WOKEN:
		wake(t, thread, r);
		break;
	case ANNOTATION_UNWOKEN:
		forget_wakeup(thread);
		break;
	case ANNOTATION_FUTEX:
		thread->call.futex = r->value;
		break;
	case ANNOTATION_INTERRUPTED:
		thread->call.was_interrupted = true;
		break;
	case ANNOTATION_AFFINITY:
		tell(&t->to, affinity_change, &(struct affinity_change){ thread, r->time });
		break;
	case ANNOTATION_RUN_DELAY:
		sleeps_take_run_delay(thread, r->value);
		break;
	case ANNOTATION_SAMPLE:
		take_sample(t, thread, r);
		break;
	case ANNOTATION_LEFT_AT:
		thread->left_at = r->value;
		break;
	case ANNOTATION_WOKEN_FROM:
		thread->woken_from = r->value;
		break;
	case ANNOTATION_BORN ... ANNOTATION_FORGET:
		if (r->what == ANNOTATION_CALL_KIND)
			thread->call.kind = r->value;
		links_take_annotation(t->links, thread, r);
		break;
	case ANNOTATION_MPI_ENTER ... ANNOTATION_MPI_END:
		mpi_take_annotation(&t->mpi, thread, r);
		break;
	default:
		break;
	}
}

static void take_cpu_annotation(struct tracker *t, struct tracked_cpu *cpu, const struct record *r)
{
	if (r->what == ANNOTATION_THROTTLED || r->what == ANNOTATION_THROTTLED_END) {
		quotas_take(&t->quotas, &t->to, cpu->throttling, r);
	} else if (r->what == ANNOTATION_STEAL) {
		tell(&t->to, steal,
		     &(struct steal){ cpu, (r->value >> 32) * 1000, (u32)r->value * 1000ULL });
	} else if (r->what >= ANNOTATION_OUTSIDER_STATE && r->what <= ANNOTATION_OUTSIDER_WOKEN) {
		outsiders_take(t->links, cpu, r);
	}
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
			take_cpu_annotation(t, &t->cpus[r->row], r);
		} else if (r->kind == RECORD_ANNOTATION) {
			take_annotation(t, &t->threads[r->row], r);
		} else if (r->kind == RECORD_STATE && r->row <= t->n_cpus) {
			set_cpu_state(t, &t->cpus[r->row], r->what, r->time);
		} else if (r->kind == RECORD_STATE) {
			set_thread_state(t, &t->threads[r->row], r->what, r->time);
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
	for (u32 row = 1; row <= t->n_cpus; row++) {
		struct tracked_cpu *cpu = &t->cpus[row];

		book_cpu(&t->to, cpu, end);
		set_interrupt(t, cpu, 0);
		tell(&t->to, preemption_end, cpu);
		set_current(t, cpu, NULL, end);
		set_cpu_state(t, cpu, STATE_UNKNOWN, end);
	}
	for (u32 row = t->n_cpus + 1; row <= t->n_rows; row++)
		set_thread_state(t, &t->threads[row], STATE_NOT_ALIVE, end);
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
	for (size_t i = 0; i < COUNT(cpu_types); i++)
		t->readers[cpu_types[i] % TYPE_SLOTS] |= TRACKED_ON_CPUS;
	for (size_t i = 0; i < COUNT(thread_types); i++)
		t->readers[thread_types[i] % TYPE_SLOTS] |= TRACKED_ON_THREADS;
	for (size_t kind = 0; kind < STALL_KINDS; kind++)
		t->readers[stall_kinds[kind].type % TYPE_SLOTS] |= TRACKED_ON_THREADS;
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
