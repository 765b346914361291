/*
 * Follows the stream. Records of one instant come in no promised order, so time is booked before
 * each change, under what held until then.
 */
#include "report/analysis/parts.h"

static void advance(struct summary *s, struct seen_thread *t, u64 now)
{
	if (t->cpu || t->ousted_from)
		cpu_advance(s, t->cpu ?: t->ousted_from, now);
	thread_advance(t, now);
}

static void let_back(struct summary *s, struct seen_thread *t)
{
	struct seen_cpu *c = t->ousted_from;

	if (!c)
		return;
	vec_each(each, &c->ousted)
		if (*each == t)
			*each = c->ousted.at[--c->ousted.n];
	t->ousted_from = NULL;
	if (!c->ousted.n)
		noise_end_preemption(s, c);
}

static void set_thread_state(struct summary *s, struct seen_thread *t, enum state state, u64 now)
{
	advance(s, t, now);
	let_back(s, t);
	/* A wake-up that overtook its switch leaves a thread waiting, but nobody has ousted it. */
	t->preempted = t->state == STATE_RUNNING && state == STATE_RUNNABLE && !t->woken_at;
	if (t->preempted && t->cpu) {
		t->ousted_from = t->cpu;
		vec_push(&t->cpu->ousted, t);
	}
	t->in_state[t->state] += now - t->state_since;
	t->state_since = now;
	t->state = state;
	if (state == STATE_UNKNOWN)
		t->last_cpu = NULL;
	if (state == STATE_NOT_ALIVE)
		noise_set_waiting(s, t, 0, now);
}

static void set_cpu_state(struct seen_cpu *c, enum state state, u64 now)
{
	c->state_before = c->state;
	if (state == STATE_IDLE)
		c->requested.last = c->entered.last = 0;
	c->in_state[c->state] += now - c->state_since;
	c->state_since = now;
	c->state = state;
}

static void set_owner(struct summary *s, struct seen_cpu *c, u64 value, u64 now)
{
	c->serving = value == OWNER_IRQ || value == OWNER_SOFT_IRQ ? value : 0;
	if (c->serving || value == c->owner)
		return;
	noise_hand_over(s, c, value, now);
}

static void set_tid(struct summary *s, struct seen_cpu *c, u32 tid, u64 now)
{
	if (c->tid)
		map_add(&s->cpu_times, key_pair(c->node->number, c->tid), now - c->tid_since);
	c->tid = tid;
	c->tid_since = now;
}

static inline void take_cpu_event(struct summary *s, struct seen_cpu *c, const struct record *r)
{
	switch (r->what) {
	case TYPE_TID:
		set_tid(s, c, r->value, r->time);
		break;
	case TYPE_OWNER:
		cpu_advance(s, c, r->time);
		set_owner(s, c, r->value, r->time);
		break;
	case TYPE_INTERRUPT:
		cpu_advance(s, c, r->time);
		noise_interrupt(s, c, r->value);
		break;
	case TYPE_FREQUENCY:
		cpu_advance(s, c, r->time);
		power_frequency(c, r->value, r->time);
		break;
	case TYPE_REQUESTED:
	case TYPE_ENTERED:
	case TYPE_DEEPEST:
	case TYPE_WAKE_REASON:
		power_sleep(s, c, r->what, r->value, r->time);
		break;
	}
}

static void move(struct summary *s, struct seen_thread *t, u64 cpu_row, u64 now)
{
	struct seen_cpu *c = cpu_row && cpu_row <= s->n_cpus ? &s->cpus[cpu_row] : NULL;

	advance(s, t, now);
	if (t->cpu && t->cpu->guest == t)
		noise_seat(t->cpu, NULL, now);
	t->cpu = c;
	t->on_unseen_cpu = cpu_row && !c;
	if (!c)
		return;
	cpu_advance(s, c, now);
	noise_seat(c, t, now);
	t->migrations += t->last_cpu && t->last_cpu != c;
	t->last_cpu = c;
	if (t->woken_at) {
		noise_queued(s, c, t, now);
		power_woken(s, c, t, now);
	}
	t->woken_at = t->waker = 0;
}

static inline void take_thread_event(struct summary *s, struct seen_thread *t,
				     const struct record *r)
{
	unsigned bit = r->what == TYPE_WAITING ? 1 : 2;

	switch (r->what) {
	case TYPE_SYSCALL:
		thread_advance(t, r->time);
		t->syscall = r->value >= FIRST_SYSCALL ? r->value : 0;
		break;
	case TYPE_PLACEMENT:
		move(s, t, r->value, r->time);
		break;
	case TYPE_STALL:
		thread_advance(t, r->time);
		t->stall = r->value;
		break;
	case TYPE_FAULT:
		thread_book(t, item_key(ITEM_FAULTS, 0), r->value);
		break;
	case TYPE_SAMPLE:
		thread_book(t, item_key(ITEM_SAMPLES, r->value), 1);
		break;
	case TYPE_WAITING:
	case TYPE_RUNTIME_WAITING:
		advance(s, t, r->time);
		noise_set_waiting(s, t, r->value ? t->waiting | bit : t->waiting & ~bit, r->time);
		break;
	}
}

static void host_fiber(struct summary *s, struct seen_thread *t, u32 row, u64 now)
{
	thread_advance(t, now);
	noise_book_wait(s, t, now);
	if (t->fiber)
		t->fiber->host = NULL;
	t->fiber = row ? &s->threads[row] : NULL;
	if (t->fiber) {
		thread_advance(t->fiber, now);
		t->fiber->host = t;
	}
}

static void note_waker(struct summary *s, struct seen_thread *t, const struct record *r)
{
	const struct seen_cpu *c = r->to_row ? &s->cpus[r->to_row] : NULL;

	/* So that a wake-up at time 0 counts. */
	t->woken_at = r->time + 1;
	t->waker = r->value ?: c && c->depth ? item_who(c->interrupts[c->depth - 1].thief) : 0;
}

static void take_note(struct summary *s, struct seen_thread *t, const struct record *r)
{
	switch ((enum annotation)r->what) {
	case ANNOTATION_REGION_BEGIN:
	case ANNOTATION_WAITING_BEGIN:
	case ANNOTATION_TASK_BEGIN:
		instance_begin(s, t, r->what == ANNOTATION_TASK_BEGIN ? TASKS : REGIONS, r);
		break;
	case ANNOTATION_REGION_END:
	case ANNOTATION_TASK_END:
		instance_end(s, t, r->what == ANNOTATION_TASK_END ? TASKS : REGIONS, r);
		break;
	case ANNOTATION_FIBER:
		host_fiber(s, t, r->to_row, r->time);
		break;
	case ANNOTATION_WOKEN:
		note_waker(s, t, r);
		break;
	case ANNOTATION_UNWOKEN:
		t->woken_at = t->waker = 0;
		break;
	}
}

/* A state that was open when it went by may have turned out to be another. */
static void amend(struct summary *s, const struct record *r)
{
	u64 row = map_get(&s->open_states, r->time);

	if (row && r->kind == RECORD_STATE)
		s->threads[row].state = r->what;
	map_remove(&s->open_states, r->time);
}

void follow(struct summary *s, const struct record *records, size_t count, ticket first)
{
	for (const struct record *r = records; r < records + count; r++) {
		bool on_cpu = r->row <= s->n_cpus;

		__builtin_prefetch((const char *)r + RING_AHEAD);
		if (likely(r->kind == RECORD_EVENT)) {
			if ((u32)(r->what - TYPE_PTWRITE) < PTWRITE_TYPE_COUNT)
				continue;
			if (on_cpu)
				take_cpu_event(s, &s->cpus[r->row], r);
			else
				take_thread_event(s, &s->threads[r->row], r);
		} else if (unlikely(r->phase == RECORD_CLOSE)) {
			amend(s, r);
		} else if (r->kind == RECORD_ANNOTATION) {
			take_note(s, &s->threads[r->row], r);
		} else if (r->kind == RECORD_STATE && on_cpu) {
			set_cpu_state(&s->cpus[r->row], r->what, r->time);
		} else if (r->kind == RECORD_STATE) {
			set_thread_state(s, &s->threads[r->row], r->what, r->time);
			if (r->phase == RECORD_OPEN)
				map_put(&s->open_states, first + (r - records), r->row);
		}
	}
}

void follow_to_end(struct summary *s, u64 end)
{
	for (struct seen_cpu *c = s->cpus + 1; c <= s->cpus + s->n_cpus; c++) {
		cpu_advance(s, c, end);
		set_tid(s, c, 0, end);
		noise_interrupt(s, c, 0);
		noise_end_preemption(s, c);
		noise_seat(c, NULL, end);
		power_frequency(c, 0, end);
		power_sleep(s, c, TYPE_REQUESTED, 0, end);
		power_sleep(s, c, TYPE_ENTERED, 0, end);
		set_cpu_state(c, STATE_UNKNOWN, end);
	}
	for (struct seen_thread *t = s->threads + s->n_cpus + 1; t <= s->threads + s->n_rows; t++)
		set_thread_state(s, t, STATE_NOT_ALIVE, end);
	for (struct seen_thread *t = s->threads + s->n_cpus + 1; t <= s->threads + s->n_rows; t++)
		for (enum instance_kind kind = 0; kind < INSTANCE_KINDS; kind++)
			instances_abandon(s, t, kind, 0);
}
