#include "report/analysis/tracker/spans.h"

#include "report/analysis/tracker/booking.h"

#define SLOWEST_WAKEUP_NS NS_PER_MS /* an idle CPU would have taken the thread by then */

_Static_assert(PATH_UNKNOWN - PATH_OWN == PART_UNKNOWN, "the path's parts begin with a ledger's");

/* Of a region and a task, the one that began later. */
static inline u64 innermost_instance(const struct tracked_thread *thread)
{
	const struct frame *inner = NULL;

	thread = thread->fiber ?: thread;
	for (enum instance_kind kind = 0; kind < INSTANCE_KINDS; kind++) {
		const struct frame_stack *open = &thread->open[kind];
		const struct frame *frame = open->depth ? &open->frames.at[open->depth] : NULL;

		if (frame && frame->name && (!inner || frame->begin > inner->begin))
			inner = frame;
	}
	return inner ? key_pair(inner->source, inner->name) : 0;
}

static ALWAYS_INLINE struct span_cause cause_of(const struct tracked_thread *thread, enum item part,
						u64 who)
{
	u64 region = innermost_instance(thread);
	enum path_part own = PATH_OWN + part;

	if (likely(part <= PART_SYSCALL && !thread->waiting))
		return (struct span_cause){ who, region, .part = own };
	if (part <= PART_SYSCALL)
		return (struct span_cause){ 0, region, thread->syscall, .part = PATH_WAITING };
	if (part <= PART_SOFT_IRQ)
		return (struct span_cause){ who, region, .cpu = thread->cpu->row, own };
	if (part == PART_PREEMPTED)
		return preemptor_cause(OWNER_UNKNOWN, region, 0);
	if (part == PART_BLOCKED)
		return (struct span_cause){ 0, region, thread->syscall, thread->left_at,
					    .part = own };

	bool is_unborn = thread->state == STATE_NOT_ALIVE || thread->share.activity == UNSEEN;

	return (struct span_cause){ is_unborn ? WHO_UNBORN : 0, region, .part = own };
}

static inline void count_span(struct links *l, struct linked_thread *own, u64 end, u64 ns,
			      const struct span_cause *cause)
{
	u64 thief = cause_thief(cause);

	if (thief) {
		map_add(&l->noise, thief, ns);
		own->noise_ns += ns;
	}
	if (cause->part == PATH_OWN)
		l->work_ns += ns;
	if (cause->part <= PATH_SYSCALL)
		own->ran_ns += ns;
	if (cause_is_crowding(cause))
		l->crowded_ns += ns;
	if (!own->wait_kind && cause->part != PATH_BLOCKED && cause->part != PATH_UNKNOWN)
		own->worked_until = end;
}

static inline void add_span(struct links *l, struct linked_thread *own, u64 end,
			    const struct span_cause *cause, u64 detour)
{
	if (end <= own->strand.now.time)
		return;
	count_span(l, own, end, end - own->strand.now.time, cause);
	graph_add_span(&l->graph, &own->strand, end, cause, detour);
}

void spans_add(struct links *l, struct linked_thread *own, u64 detour)
{
	add_span(l, own, own->until, &own->cause, detour);
}

static inline void spend(struct links *l, struct linked_thread *own, struct span_cause cause,
			 u64 end)
{
	if (!causes_equal(&cause, &own->cause)) {
		spans_add(l, own, 0);
		cause_copy(&own->cause, &cause);
	}
	own->until = end;
}

/* The CPU's present preemptor has kept threads off it since it was last booked, or @begin. */
static void follow_preemptor(struct links *l, const struct tracked_cpu *cpu, u64 begin, u64 end)
{
	struct linked_cpu *its = &l->cpus[cpu->row];

	begin = MAX(begin, its->preemptor_until);
	if (end <= begin)
		return;
	if (its->preemptor.ns && its->preemptor.who != cpu_preemptor(cpu)) {
		preemptors_add(&l->graph, &its->preemptors, its->preemptor.who, its->preemptor.ns);
		its->preemptor.ns = 0;
	}
	its->preemptor.who = cpu_preemptor(cpu);
	its->preemptor.ns += end - begin;
	its->preemptor_until = end;
}

static void take_preempted_time(void *state, const struct preempted_time *time)
{
	follow_preemptor(state, time->cpu, time->begin, time->end);
}

/* Adds the turns in a CPU's log, whose last ends at @end, to the strand. */
static void add_turns(struct links *l, struct linked_thread *own, u32 cpu, u64 end)
{
	u64 last_turn = l->cpus[cpu].preemptors.place, place = last_turn;
	u64 region = innermost_instance(own->thread);

	spans_add(l, own, 0);
	for (u64 left = end - own->strand.now.time; left && !l->graph.log.error;) {
		struct preemptor_turn turn = preemptors_read(&l->graph, &place, left);
		struct span_cause cause = preemptor_cause(turn.who, region, cpu);

		count_span(l, own, end, MIN(turn.ns, left), &cause);
		left -= MIN(turn.ns, left);
	}
	graph_add_preempted(&l->graph, &own->strand, end, last_turn, region, cpu);
}

static void spend_preempted(struct links *l, struct linked_thread *own, u64 now)
{
	const struct tracked_cpu *cpu = own->thread->preempted_from;
	const struct preemptor_turn *latest = &l->cpus[cpu->row].preemptor;

	follow_preemptor(l, cpu, cpu->booked_until, now);
	if (now - own->until > latest->ns)
		add_turns(l, own, cpu->row, now - latest->ns);
	spend(l, own, preemptor_cause(latest->who, innermost_instance(own->thread), cpu->row), now);
}

void spans_catch_up(struct links *l, struct linked_thread *own, u64 now)
{
	if (own->until >= now)
		return;
	if (own->thread->preempted_from) {
		spend_preempted(l, own, now);
		return;
	}

	u64 key = present_part(own->thread);

	spend(l, own, cause_of(own->thread, item_of(key), who_of(key)), now);
}

static void take_time(void *state, const struct time_spent *time)
{
	struct linked_thread *own = linked(state, time->thread);

	if (!own || own->until >= time->end)
		return;
	if (unlikely(time->thread->preempted_from))
		spend_preempted(state, own, time->end);
	else
		spend(state, own, cause_of(time->thread, time->part, time->who), time->end);
}

static void take_sample(void *state, const struct sample *sample)
{
	struct links *l = state;
	const struct tracked_thread *thread = sample->thread;
	struct linked_thread *own = linked(l, thread);

	if (own && !thread->syscall && !thread->waiting)
		graph_add_span(&l->graph, strand_now(l, own, sample->time), sample->time,
			       &(struct span_cause){ sample->period, innermost_instance(thread),
						     .stack = sample->stack },
			       0);
}

static u64 cstate_of(const struct idle_period *sleep)
{
	if (sleep->entered.latest)
		return key_pair(TYPE_CSTATE_ENTERED, sleep->entered.latest);
	return sleep->requested.latest ? key_pair(TYPE_CSTATE_REQUESTED, sleep->requested.latest)
				       : 0;
}

static void queue_behind(struct links *l, struct linked_thread *own, u32 cpu, u64 owner, u64 end)
{
	struct span_cause cause = own->cause;

	cause.cpu = cpu;
	cause.who = owner;
	/* A throttle leaves the CPU idle too. */
	if (owner == OWNER_IDLE && !own->thread->throttled_ns) {
		cause.part = PATH_WAKEUP;
		cause.who = cstate_of(&l->cpus[cpu].sleep);
	} else if (owner == OWNER_UNKNOWN && end < own->strand.now.time + SLOWEST_WAKEUP_NS) {
		cause.who = 0;
	}
	add_span(l, own, end, &cause, 0);
}

/* The owners of the CPU that a thread gets stand for the whole of its wait. */
static void end_queueing(struct links *l, struct linked_thread *own, u32 cpu)
{
	const struct turns *turns = &l->cpus[cpu].turns;
	u64 owner = OWNER_UNKNOWN;

	queue_behind(l, own, cpu, WHO_QUOTA,
		     MIN(own->strand.now.time + own->thread->throttled_ns, own->until));
	for (size_t back = turns_kept(turns); back; back--) {
		const struct turn *turn = turn_at(turns, back);

		if (turn->begin > own->strand.now.time)
			queue_behind(l, own, cpu, owner, MIN(turn->begin, own->until));
		owner = turn->owner;
	}
	queue_behind(l, own, cpu, owner, own->until);
}

static void take_switch(void *state, const struct cpu_switch *change)
{
	struct linked_thread *own = change->next ? linked(state, change->next) : NULL;
	struct linked_thread *previous =
		change->cpu->current ? linked(state, change->cpu->current) : NULL;

	if (previous && previous->wait_kind)
		previous->strand.left_at = change->time;
	if (!own)
		return;
	if (own->cause.part == PATH_QUEUED)
		end_queueing(state, own, change->cpu->row);
	if (!own->wait_kind)
		return;

	struct position *comebacks = own->strand.comebacks;

	memmove(comebacks + 1, comebacks, (COMEBACKS - 1) * sizeof(*comebacks));
	comebacks[0] = strand_now(state, own, change->time)->now;
	if (own->party)
		point_take_comeback(own->party, &own->strand);
}

static void take_owner(void *state, const struct owner_change *change)
{
	turns_add(&((struct links *)state)->cpus[change->cpu->row].turns, change);
}

static void take_cpu_state(void *state, const struct cpu_state_change *change)
{
	idle_period_follow(&((struct links *)state)->cpus[change->cpu->row].sleep, change);
}

static void take_cstate(void *state, const struct row_value *value)
{
	idle_period_take(&((struct links *)state)->cpus[value->row].sleep, value);
}

const struct callbacks span_callbacks = {
	.time_spent = take_time,
	.parts = BIT(PARTS) - 1,
	.preempted_time = take_preempted_time,
	.sample = take_sample,
	.cpu_switch = take_switch,
	.owner_change = take_owner,
	.cpu_state_change = take_cpu_state,
	VALUES({ TYPE_CSTATE_REQUESTED, take_cstate }, { TYPE_CSTATE_ENTERED, take_cstate }),
};
