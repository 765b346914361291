#include "report/output/perfetto/schedule.h"

#include "report/output/labels.h"

#define BUNDLE_EVENTS 2048
#define HELD_EVENTS (256UL * BUNDLE_EVENTS)

struct scheduled {
	struct identity identity;
	u32 row; /* or 0 */
	enum state state; /* by the stream, if it has a row */
	enum state believed; /* by Perfetto; STATE_NOT_ALIVE if it knows none */
	u64 on_cpu_until; /* U64_MAX while Perfetto has it on one; else 1 + when it left, or 0 */
	bool is_announced, has_changed;
};

struct cpu_lane {
	const struct node *node;
	struct bundle bundle;
	struct scheduled *current; /* as Perfetto knows it; NULL for the idle task */
	u32 next_tid;
	enum state left_in; /* what an annotation has said of the thread that leaves */
	bool has_changed;
};

static u64 key_of(const struct node *node, u32 tid)
{
	return key_pair(node->number, tid);
}

static void add_thread(struct schedule *s, const struct node *node, const struct thread *thread)
{
	struct scheduled *added = NEW(struct scheduled);
	bool is_shared = node->shared_rows.first && thread->lane.row >= node->shared_rows.first;
	u64 key = key_of(node, thread->tid);

	*added = (struct scheduled){ identity_of(&s->identities, thread),
				     is_shared ? 0 : thread->lane.row, STATE_NOT_ALIVE,
				     STATE_NOT_ALIVE };
	map_put_ptr(&s->by_thread, (uintptr_t)thread, added);
	if (added->row)
		s->by_row[added->row] = added;
	if (!map_get(&s->by_tid, key) ||
	    (thread->born && thread->born <= node->model->timeline.stream.origin))
		map_put_ptr(&s->by_tid, key, added);
}

/* Perfetto numbers a node's CPUs on from @first_lane. */
static void add_node(struct schedule *s, const struct node *node, u32 first_lane)
{
	vec_each(cpu, &node->cpus)
		if (*cpu && (*cpu)->lane.row)
			vec_push(&s->cpus, (struct cpu_lane){ node,
							      { first_lane + (*cpu)->number },
							      .left_in = STATE_UNKNOWN });
	vec_each(thread, &node->threads)
		if ((*thread)->tid > 0 && node->number <= PERFETTO_NODES)
			add_thread(s, node, *thread);
}

void schedule_open(struct schedule *s, struct strips *strips, buffer *out)
{
	const struct model *model = strips->model;
	u32 lanes = 0;

	*s = (struct schedule){ strips, out, timeline_track(&model->timeline, TYPE_TID),
				timeline_track(&model->timeline, TYPE_CSTATE_REQUESTED) };
	s->by_row = xcalloc(model->timeline.layout.rows.n + 1, sizeof(*s->by_row));
	vec_each(node, &model->nodes) {
		add_node(s, *node, (*node)->number <= PERFETTO_NODES ? lanes : PERFETTO_CPUS);
		lanes += (*node)->cpus.n;
	}
	/* The viewer draws a CPU's frequency only from its first idle event on. */
	for (u32 row = 1; s->cstates && s->cstates->drawn && row <= s->cpus.n; row++)
		if (schedule_has_lane(s, row))
			bundle_add_idle(&s->cpus.at[row - 1].bundle, 0, CPUIDLE_EXIT);
}

bool schedule_has_lane(const struct schedule *s, u32 row)
{
	return row <= s->cpus.n && s->cpus.at[row - 1].bundle.cpu < PERFETTO_CPUS;
}

/* Not earlier, since another thread may have had its id until now. */
static void announce(struct schedule *s, struct scheduled *thread, u64 time)
{
	if (unlikely(!thread->is_announced))
		identity_announce(&thread->identity, time, s->out);
	thread->is_announced = true;
}

const struct identity *schedule_thread(struct schedule *s, u32 row, u64 time)
{
	if (!s->by_row[row])
		return NULL;
	announce(s, s->by_row[row], time);
	return &s->by_row[row]->identity;
}

static void note_change(struct schedule *s, struct scheduled *thread)
{
	if (thread->row && !thread->has_changed) {
		thread->has_changed = true;
		vec_push(&s->changed_threads, thread);
	}
}

static void believe(struct schedule *s, struct scheduled *thread, enum state state)
{
	announce(s, thread, s->now);
	thread->believed = state;
	note_change(s, thread);
}

/* Call it after each event that is added to a CPU's bundle. */
static void limit_bundles(struct schedule *s, struct cpu_lane *cpu)
{
	if (cpu->bundle.count >= BUNDLE_EVENTS) {
		s->held -= MIN(s->held, cpu->bundle.count);
		bundle_move(&cpu->bundle, s->out);
	}
	if (++s->held < HELD_EVENTS)
		return;
	vec_each(each, &s->cpus)
		bundle_move(&each->bundle, s->out);
	s->held = 0;
}

static struct scheduled *thread_with_tid(const struct schedule *s, const struct cpu_lane *cpu,
					 u32 tid)
{
	return map_ptr(&s->by_tid, key_of(cpu->node, tid));
}

static enum state state_on_leaving(const struct cpu_lane *cpu)
{
	const struct scheduled *thread = cpu->current;

	if (!thread)
		return STATE_RUNNABLE;

	/* A row's state is the better one, since a later event may have amended it. */
	enum state state = thread->row ? thread->state : cpu->left_in;

	return state == STATE_RUNNING ? STATE_UNKNOWN : state;
}

static void switch_cpu(struct schedule *s, struct cpu_lane *cpu, struct scheduled *next, u64 time)
{
	enum state left_in = state_on_leaving(cpu);

	if (cpu->current) {
		cpu->current->on_cpu_until = time + 1;
		believe(s, cpu->current, left_in);
	}
	if (next) {
		next->on_cpu_until = U64_MAX;
		believe(s, next, STATE_RUNNING);
	}
	bundle_add_switch(&cpu->bundle, time, left_in, next ? &next->identity : NULL);
	limit_bundles(s, cpu);
	cpu->current = next;
}

static void draw_state(struct schedule *s, struct scheduled *thread)
{
	bool is_expressed = thread->state == STATE_NOT_ALIVE ||
			    (thread->state == thread->believed && thread->state != STATE_UNKNOWN);
	const char *name = is_expressed ? NULL : state_label(thread->state);
	struct strip *strip = strips_at(s->strips, thread->row, STRIP_STATES);

	thread->has_changed = false;
	if (name != (strip->open.n ? strip->open.at[0] : NULL))
		strips_replace(s->strips, strip, s->now, name);
}

/*
 * Only now is it known in which states the threads have left their CPUs. Perfetto takes the CPUs of
 * one instant in any order, so a thread that passes straight to another CPU arrives 1 ns late.
 */
static void end_instant(struct schedule *s)
{
	vec_each(each, &s->changed_cpus) {
		struct cpu_lane *cpu = *each;
		struct scheduled *next = thread_with_tid(s, cpu, cpu->next_tid);

		if (next != cpu->current)
			switch_cpu(s, cpu, next && next->on_cpu_until > s->now ? NULL : next,
				   s->now);
	}
	vec_each(each, &s->changed_cpus) {
		struct cpu_lane *cpu = *each;
		struct scheduled *next = thread_with_tid(s, cpu, cpu->next_tid);

		if (next != cpu->current)
			switch_cpu(s, cpu, next, s->now + 1);
		cpu->has_changed = false;
		cpu->left_in = STATE_UNKNOWN;
	}
	vec_each(thread, &s->changed_threads)
		draw_state(s, *thread);
	s->changed_cpus.n = s->changed_threads.n = 0;
}

/* The thread has its id from now on. Any that had it before is gone. */
static void give_id(struct schedule *s, struct scheduled *thread)
{
	const struct node *node = thread->identity.thread->process->node;
	u64 key = key_of(node, thread->identity.thread->tid);
	struct scheduled *before = map_ptr(&s->by_tid, key);

	if (likely(before == thread))
		return;
	map_put_ptr(&s->by_tid, key, thread);
	/* Any CPU can tell that. */
	if (before->is_announced && s->now && schedule_has_lane(s, 1)) {
		bundle_add_free(&s->cpus.at->bundle, s->now - 1, &before->identity);
		limit_bundles(s, s->cpus.at);
	}
}

static void take_state(struct schedule *s, const struct record *r)
{
	const struct timeline *timeline = &s->strips->model->timeline;
	struct scheduled *thread = s->by_row[r->row];

	if (!(timeline->stated & BIT(timeline->layout.rows.at[r->row - 1].application)))
		return;
	if (thread) {
		if (r->what != STATE_NOT_ALIVE)
			give_id(s, thread);
		thread->state = r->what;
		note_change(s, thread);
		return;
	}

	bool is_expressed = r->what == STATE_IDLE || r->what == STATE_NOT_ALIVE ||
			    (r->what == STATE_RUNNING && s->tids && schedule_has_lane(s, r->row));

	strips_replace(s->strips, strips_at(s->strips, r->row, STRIP_STATES), r->time,
		       is_expressed ? NULL : state_label(r->what));
}

static void note_switch(struct schedule *s, struct cpu_lane *cpu)
{
	if (!cpu->has_changed)
		vec_push(&s->changed_cpus, cpu);
	cpu->has_changed = true;
}

static void take_annotation(struct schedule *s, struct cpu_lane *cpu, const struct record *r)
{
	if (!s->tids || r->what < ANNOTATION_SWITCH)
		return;

	const struct thread *about = r->value ? model_thread(s->strips->model, r->value) : NULL;
	struct scheduled *thread = map_ptr(&s->by_thread, (uintptr_t)about);

	if (thread)
		give_id(s, thread);
	if (r->what == ANNOTATION_SWITCH) {
		cpu->left_in = r->to_row;
		note_switch(s, cpu);
	} else if (thread && thread->believed != STATE_RUNNING &&
		   thread->believed != STATE_RUNNABLE) {
		believe(s, thread, STATE_RUNNABLE);
		bundle_add_waking(&cpu->bundle, r->time, &thread->identity, r->to_row);
		limit_bundles(s, cpu);
	}
}

static void take_value(struct schedule *s, struct cpu_lane *cpu, const struct record *r)
{
	if (r->type == TYPE_TID) {
		cpu->next_tid = r->value;
		note_switch(s, cpu);
	} else if (r->type == TYPE_FREQUENCY) {
		bundle_add_frequency(&cpu->bundle, r->time, r->value * 1000);
		limit_bundles(s, cpu);
	} else if (r->type == TYPE_CSTATE_REQUESTED) {
		bundle_add_idle(&cpu->bundle, r->time,
				r->value < FIRST_CSTATE
					? CPUIDLE_EXIT
					: track_find_label(s->cstates, r->value)->kind);
		limit_bundles(s, cpu);
	}
}

void schedule_take(struct schedule *s, const struct record *record)
{
	if (record->time != s->now)
		end_instant(s);
	s->now = record->time;
	if (record->kind == RECORD_STATE)
		take_state(s, record);
	else if (record->kind == RECORD_EVENT && schedule_has_lane(s, record->row))
		take_value(s, &s->cpus.at[record->row - 1], record);
	else if (record->kind == RECORD_ANNOTATION && schedule_has_lane(s, record->row))
		take_annotation(s, &s->cpus.at[record->row - 1], record);
}

/* Perfetto gives no length to the last thread on a CPU, so each makes way at the end. */
void schedule_finish(struct schedule *s)
{
	end_instant(s);
	s->now = s->strips->model->timeline.now;
	vec_each(cpu, &s->cpus) {
		if (cpu->current)
			switch_cpu(s, cpu, NULL, s->now);
		bundle_move(&cpu->bundle, s->out);
	}
}

void schedule_free(struct schedule *s)
{
	/* After a failure, the bundles still hold events. */
	vec_each(cpu, &s->cpus)
		bundle_move(&cpu->bundle, s->out);
	map_free_all(&s->by_thread);
	map_free(&s->by_tid);
	map_free(&s->identities.first_nodes);
	vec_free(&s->changed_threads);
	vec_free(&s->changed_cpus);
	vec_free(&s->cpus);
	free(s->by_row);
}
