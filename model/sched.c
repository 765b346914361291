#include "model/sched.h"

#include "model/coverage.h"
#include "model/dispatch.h"
#include "model/marks.h"
#include "model/rows.h"

/* A wake-up can overtake the switch that it undoes, by the time that __schedule() takes. */
#define OVERTAKING_NS 100000
#define SOFT_IRQ_NET_RX 3
#define FEW_SWITCHES 10
#define FEW_IN 20 /* or one switch in this many */
#define STOPPING_NS (10 * NS_PER_MS)

static inline bool is_followed_outsider(const struct timeline *timeline,
					const struct thread *thread)
{
	return unlikely(timeline->takes_links) && !thread->is_linked && !thread->idle;
}

/* An outsider has no row, so the first CPU's stands in for it. */
static const struct lane any_cpu = { .row = 1 };

static void set_state(struct node *node, struct thread *thread, enum state state)
{
	struct timeline *timeline = &node->model->timeline;

	if (is_followed_outsider(timeline, thread) && state != thread->state)
		lane_annotate(timeline, &any_cpu, ANNOTATION_OUTSIDER_STATE, thread_id(thread),
			      state);
	if (unlikely(!thread->may_mark) && state != STATE_NOT_ALIVE)
		marks_add_thread(node, thread);
	thread->state = state;
	lane_set_state(timeline, &thread->lane, state);
}

/* Ends the wake-up arrows on @cpu, or takes them back if it is NULL. */
static void end_arrows(struct node *node, struct thread *thread, struct cpu *cpu)
{
	struct timeline *timeline = &node->model->timeline;

	if (!cpu && thread->woken_at)
		lane_annotate(timeline, &thread->lane, ANNOTATION_UNWOKEN, 0, 0);
	arrow_end(timeline, &thread->from_thread, cpu ? &thread->lane : NULL);
	arrow_end(timeline, &thread->from_cpu, cpu ? &cpu->lane : NULL);
	thread->woken_at = 0;
}

/* Whether a thread could be running on a CPU whose events are missing. */
static bool lacks_a_cpu(const struct node *node)
{
	return node->open_gaps.in_records || node->coverage.some_cpus_only ||
	       node->model->now < node->coverage.strays_until;
}

/* Whether a thread that is off its CPU could start running unseen. */
static bool can_run_unseen(const struct node *node)
{
	return lacks_a_cpu(node) || !node->coverage.sees_returns ||
	       node->model->now < node->coverage.late_start;
}

/*
 * Whether the CPU's next switch may be missing. While one recording is paused, another one that
 * follows a process may still have that process's switches.
 */
static bool may_miss_switches(const struct node *node, const struct cpu *cpu)
{
	return cpu->gaps[LOSS_RECORDS] ||
	       (cpu->gaps[LOSS_PAUSED] && node->coverage.sees_all_switches);
}

static void forget_thread(struct node *node, struct thread *thread)
{
	end_arrows(node, thread, NULL);
	thread->softirq = 0;
	set_state(node, thread, STATE_UNKNOWN);
	dispatch_model_event(node, MODEL_FORGET, NULL, thread);
}

static enum state cpu_state(const struct thread *current)
{
	if (!current)
		return STATE_UNKNOWN;
	return current->idle ? STATE_IDLE : STATE_RUNNING;
}

/* Puts @next, which may be NULL, on @cpu. The caller sets the state of the thread that leaves. */
static void set_current(struct node *node, struct cpu *cpu, struct thread *next)
{
	struct timeline *timeline = &node->model->timeline;
	struct thread *prev = cpu->current;

	if (prev) {
		prev->cpu = NULL;
		prev->lane.hosts[BY_KERNEL] = NULL;
	}
	cpu->previous = prev;
	cpu->current = next;
	lane_host(timeline, BY_KERNEL, &cpu->lane, next ? &next->lane : NULL);
	lane_set_state(timeline, &cpu->lane, cpu_state(next));
	cpu->softirq = next ? next->softirq : 0;
	if (next) {
		next->cpu = cpu;
		next->softirq = 0;
	}
	dispatch_model_event(node, MODEL_SWITCH, cpu, next);
}

static void run(struct node *node, struct cpu *cpu, struct thread *next)
{
	if (next && next->cpu && next->cpu != cpu)
		set_current(node, next->cpu, NULL);
	if (next && next->woken_at) {
		/* It seemed to block, but had been woken on its way out. */
		lane_amend_state(&node->model->timeline, &next->lane,
				 next->state == STATE_RUNNING ? STATE_RUNNING : STATE_RUNNABLE);
		end_arrows(node, next, cpu);
	}
	if (next)
		set_state(node, next, STATE_RUNNING);
	set_current(node, cpu, next);
}

static void end_thread(struct node *node, struct thread *thread)
{
	if (thread->cpu)
		set_current(node, thread->cpu, NULL);
	end_arrows(node, thread, NULL);
	set_state(node, thread, STATE_NOT_ALIVE);
	lane_retire(&node->model->timeline, &thread->lane);
	rows_release(node, thread);
}

static inline void leave_cpu(struct node *node, struct thread *prev, enum state state)
{
	if (state == STATE_NOT_ALIVE) {
		end_thread(node, prev);
	} else if (lacks_a_cpu(node)) {
		forget_thread(node, prev);
	} else {
		if (state == STATE_RUNNABLE || node->model->now - prev->woken_at > OVERTAKING_NS)
			end_arrows(node, prev, NULL);
		set_state(node, prev, can_run_unseen(node) ? STATE_UNKNOWN : state);
	}
}

/* The CPU's thread leaves it in @state, and @next, which may be NULL, takes over. */
static void switch_to(struct node *node, struct cpu *cpu, enum state state, struct thread *next)
{
	struct timeline *timeline = &node->model->timeline;
	struct thread *prev = cpu->current;

	if (prev == next)
		return;
	node->sched.switches += !timeline->muted;
	run(node, cpu, next);
	if (prev && !prev->idle)
		leave_cpu(node, prev, state);
	if (unlikely(timeline->takes_schedule))
		lane_annotate(timeline, &cpu->lane, ANNOTATION_SWITCH, next ? thread_id(next) : 0,
			      prev ? prev->state : STATE_UNKNOWN);
}

/* @thread is certainly on @cpu. If the model has another thread there, a switch was missed. */
static void correct_current(struct node *node, struct cpu *cpu, struct thread *thread)
{
	struct thread *wrong = cpu->current;

	if (likely(wrong == thread) || !thread || !node->coverage.sees_switches ||
	    may_miss_switches(node, cpu))
		return;
	end_arrows(node, thread, NULL);
	run(node, cpu, thread);
	if (!wrong)
		return;
	/*
	 * When a thread other than the leader calls exec, it takes the leader's id without a
	 * switch.
	 */
	if (wrong->process != thread->process || thread != thread->process->leader) {
		node->sched.missed_switches += !node->model->timeline.muted;
		node->sched.missed_lately += !node->model->timeline.muted;
		dispatch_model_event(node, MODEL_MISSED_SWITCH, cpu, thread);
	}
	if (!wrong->idle)
		forget_thread(node, wrong);
}

static void confirm_current(const struct step *step)
{
	if (step->cpu)
		correct_current(step->node, step->cpu, step->thread);
}

void sched_learn_current(const struct step *step)
{
	/* The thread that has just left still runs the rest of the switch. */
	if (step->cpu && step->thread && step->thread != step->cpu->previous &&
	    !step->thread->cpu && !step->thread->exiting)
		confirm_current(step);
}

void sched_begin_gap(struct node *node, struct cpu *cpu)
{
	size_t kept = 0;

	if (cpu->current)
		set_current(node, cpu, NULL);
	cpu->previous = NULL;
	vec_each(each, &node->live) {
		struct thread *thread = *each;

		thread->is_live = thread->cpu;
		if (thread->is_live)
			node->live.at[kept++] = thread;
		else if (thread->state != STATE_NOT_ALIVE)
			forget_thread(node, thread);
	}
	node->live.n = kept;
}

static enum state state_by_letters(const struct meaning *letters, size_t count, u64 bits)
{
	bool blocked = false, disk = false, quiet = false;
	u64 named = 0;

	for (const struct meaning *letter = letters; letter < letters + count; letter++) {
		named |= letter->value;
		if (!(bits & letter->value))
			continue;
		if (strchr("XZx", *letter->name))
			return STATE_NOT_ALIVE;
		blocked = true;
		disk |= *letter->name == 'D';
		quiet |= *letter->name == 'N';
	}

	/* The bit for "preempted" has moved between kernels, but is always above the named ones. */
	if (!blocked || bits >> 1 >= BIT(63 - __builtin_clzll(named)))
		return STATE_RUNNABLE;
	return disk && !quiet ? STATE_UNINTERRUPTIBLE : STATE_BLOCKED;
}

static enum state state_after_switch(const struct field *field, u64 bits)
{
	static const struct meaning since_4_14[] = {
		{ 0x01, "S" }, { 0x02, "D" }, { 0x04, "T" }, { 0x08, "t" },
		{ 0x10, "X" }, { 0x20, "Z" }, { 0x40, "P" }, { 0x80, "I" },
	};

	if (field->meanings.n)
		return state_by_letters(field->meanings.at, field->meanings.n, bits);
	return state_by_letters(since_4_14, COUNT(since_4_14), bits);
}

static void learn_comm(struct thread *thread, const struct step *step, int field)
{
	if (!thread || thread->idle || !step_field(step, field))
		return;

	struct bytes comm = field_bytes(step_field(step, field), step->event);

	if (comm.size && (!thread->comm || strncmp(thread->comm, (char *)comm.at, comm.size) != 0))
		thread->comm = intern_n(comm.at, comm.size);
}

static void traced_switch(const struct step *step)
{
	struct node *node = step->node;
	struct cpu *cpu = step->cpu;

	if (!cpu || may_miss_switches(node, cpu))
		return;

	struct thread *prev = node_kernel_thread(node, cpu, (s32)step_number(step, 0));
	struct thread *next = node_kernel_thread(node, cpu, (s32)step_number(step, 2));

	/* Where CPUs' clocks differ a little, prev may already have been seen on its next CPU. */
	if (cpu->current || cpu->previous != prev || !prev || !prev->cpu)
		correct_current(node, cpu, prev);
	node->sched.missed_lately = 0;
	node->sched.last_switch = node->model->now;
	learn_comm(next, step, 3);
	switch_to(node, cpu, state_after_switch(step_field(step, 1), step_number(step, 1)),
		  node->coverage.sees_all_switches ? next : NULL);
}

/* A switch record says less than the tracepoint. @thread, which leaves its CPU, may be NULL. */
static enum state state_after_record(const struct switch_payload *sw, const struct thread *thread)
{
	if (sw->preempted)
		return STATE_RUNNABLE;
	return thread && thread->exiting ? STATE_NOT_ALIVE : STATE_BLOCKED;
}

/* Unless it is asked to, perf does not say on which CPU a process's own switches happen. */
static void switch_somewhere(struct node *node, struct thread *thread,
			     const struct switch_payload *sw)
{
	if (!thread || thread->exiting || node->open_gaps.in_records)
		return;
	if (thread->cpu)
		set_current(node, thread->cpu, NULL);
	end_arrows(node, thread, NULL);
	set_state(node, thread, sw->out ? state_after_record(sw, thread) : STATE_RUNNING);
}

static void recorded_switch(const struct step *step)
{
	const struct switch_payload *sw = step_payload(step, struct switch_payload);
	struct thread *thread = step->thread;
	struct cpu *cpu = step->cpu;

	if (step->node->coverage.trusts_tracepoint || (cpu && may_miss_switches(step->node, cpu)))
		return;
	if (!cpu) {
		switch_somewhere(step->node, thread, sw);
		return;
	}
	if (!sw->out) {
		if (thread && thread->state == STATE_NOT_ALIVE && thread->exiting)
			return;
		if (cpu->current)
			correct_current(step->node, cpu, thread);
		else if (thread)
			run(step->node, cpu, thread);
		return;
	}

	struct thread *next = node_thread(step->node, cpu, sw->other_tid);

	/* The tracepoint, which knows the state better, may have told of this switch already. */
	if (cpu->current == next && (!thread || cpu->previous == thread))
		return;
	correct_current(step->node, cpu, thread);
	switch_to(step->node, cpu, state_after_record(sw, cpu->current), next);
}

static void wake_outsider(const struct step *step, const struct thread *thread, u64 waker)
{
	bool has_cpu = step->cpu && step->cpu->lane.row;
	const struct lane *lane = has_cpu ? &step->cpu->lane : &any_cpu;

	lane_annotate(step_timeline(step), lane, ANNOTATION_OUTSIDER_WAKER, waker, 0);
	lane_annotate(step_timeline(step), lane, ANNOTATION_OUTSIDER_WOKEN, thread_id(thread),
		      has_cpu);
}

/*
 * A packet to the same host is delivered in a soft IRQ that its sender runs, within its own system
 * call. Only a hard interrupt could have raised that otherwise.
 */
static bool delivers_own_packet(const struct step *step)
{
	return step->cpu && step->cpu->softirq == 1 + SOFT_IRQ_NET_RX && step->thread &&
	       step->thread->in_call && step->cpu->interrupted_until != U64_MAX &&
	       step->node->coverage.sees_interrupts;
}

static void wake(const struct step *step)
{
	struct node *node = step->node;
	struct thread *thread = node_kernel_thread(node, NULL, (s32)step_number(step, 0));
	struct timeline *timeline = step_timeline(step);

	if (!thread || can_run_unseen(node) ||
	    (thread->woken_at && thread->state == STATE_RUNNABLE))
		return;
	/* The woken thread's process is not recorded, so its switch will never come. */
	if (!node->coverage.sees_all_switches && thread->process == node->unknown_process)
		return;

	/* A thread that an interrupt happens to hit has woken nobody. */
	bool by_interrupt = step_field(step, 1) && (step_number(step, 1) & IN_INTERRUPT);
	u64 waker = step->thread && (!by_interrupt || delivers_own_packet(step))
			    ? thread_id(step->thread)
			    : 0;

	end_arrows(node, thread, NULL);
	thread->woken_at = node->model->now;
	lane_annotate(timeline, &thread->lane, ANNOTATION_WOKEN, waker,
		      step->cpu ? step->cpu->lane.row : 0);
	if (is_followed_outsider(timeline, thread))
		wake_outsider(step, thread, waker);
	if (unlikely(timeline->takes_schedule) && step->cpu)
		lane_annotate(timeline, &step->cpu->lane, ANNOTATION_WAKING, thread_id(thread),
			      by_interrupt);
	if (step->thread && !by_interrupt && thread->lane.row)
		arrow_start(timeline, &thread->from_thread, &step->thread->lane, TAG_THREAD_WAKEUP);
	if (step->cpu)
		arrow_start(timeline, &thread->from_cpu, &step->cpu->lane, TAG_CPU_WAKEUP);
	if (!thread->cpu)
		set_state(node, thread, STATE_RUNNABLE);
}

static void fork_thread(struct node *node, struct thread *thread, const struct thread *parent)
{
	if (!thread || !thread->born || thread->state != STATE_NOT_ALIVE || thread->exiting)
		return;
	if (node->model->timeline.takes_links)
		lane_annotate(&node->model->timeline, &thread->lane, ANNOTATION_BORN,
			      parent ? thread_id(parent) : 0, 0);
	set_state(node, thread, can_run_unseen(node) ? STATE_UNKNOWN : STATE_RUNNABLE);
}

static void recorded_fork(const struct step *step)
{
	s32 parent = step_payload(step, struct task_payload)->parent_tid;

	fork_thread(step->node, step->thread, map_ptr(&step->node->by_tid, parent));
}

static void traced_fork(const struct step *step)
{
	fork_thread(step->node, node_kernel_thread(step->node, NULL, (s32)step_number(step, 0)),
		    step->thread);
}

static void exit_thread(const struct step *step)
{
	if (!step->thread || step->thread->idle)
		return;
	step->thread->exiting = true;
	/* A process's own events end here, before its last switch. */
	if (!(step->node->coverage.sees_all_switches || step->node->coverage.sees_last_switches) ||
	    step->node->model->now < step->node->coverage.late_start ||
	    (step->cpu && step->cpu->gaps[LOSS_PAUSED]))
		end_thread(step->node, step->thread);
}

/*
 * An exec after the leader's exit is by the last of the other threads, which takes over the
 * leader's id.
 */
static void recorded_exec(const struct step *step)
{
	struct node *node = step->node;
	struct thread *leader = step->thread;

	if (!leader || !leader->exiting)
		return;
	leader->exiting = false;
	confirm_current(step);
	vec_each(other, &node->live)
		if (*other != leader && (*other)->process == leader->process &&
		    (*other)->state != STATE_NOT_ALIVE && !(*other)->exiting)
			end_thread(node, *other);
	if (!leader->cpu)
		set_state(node, leader,
			  step->cpu || can_run_unseen(node) ? STATE_UNKNOWN : STATE_RUNNING);
}

static void traced_exec(const struct step *step)
{
	struct thread *old = node_kernel_thread(step->node, NULL, (s32)step_number(step, 0));

	confirm_current(step);
	if (step->thread)
		step->thread->exiting = false;
	if (old && old != step->thread && old->state != STATE_NOT_ALIVE)
		end_thread(step->node, old);
}

static void enter_softirq(const struct step *step)
{
	if (step->cpu)
		step->cpu->softirq = 1 + (u32)step_number(step, 0);
}

static void leave_softirq(const struct step *step)
{
	if (step->cpu)
		step->cpu->softirq = 0;
}

/* Under PREEMPT_RT a soft IRQ can be preempted, and goes on when its thread runs again. */
static void preempt_softirq(const struct step *step)
{
	const struct cpu *cpu = step->cpu;

	if (cpu && unlikely(cpu->softirq) && step->thread && step->thread == cpu->current &&
	    step_field(step, 0) && (step_number(step, 0) & IN_SOFT_IRQ))
		step->thread->softirq = cpu->softirq;
}

/* Takes back the arrows that never arrived. */
static void finish(const struct step *step)
{
	struct node *node = step->node;

	/* perf stops its events one by one, so the others outlast the switches a little. */
	if (node->coverage.trusts_tracepoint && !node->model->timeline.ended &&
	    node->model->now - node->sched.last_switch < STOPPING_NS)
		node->sched.missed_switches -= node->sched.missed_lately;
	vec_each(thread, &node->threads)
		end_arrows(node, *thread, NULL);
}

static const struct hook hooks[] = {
	{ "sched:sched_switch", preempt_softirq, FIELDS("common_flags?"),
	  .when = "irq:softirq_entry" },
	{ "sched:sched_switch", traced_switch,
	  FIELDS("prev_pid", "prev_state", "next_pid", "next_comm?") },
	{ "task:switch", recorded_switch },
	{ "sched:sched_waking", wake, FIELDS("pid", "common_flags?") },
	{ "sched:sched_wakeup", wake, FIELDS("pid", "common_flags?"),
	  .unless = "sched:sched_waking" },
	{ "sched:sched_wakeup_new", wake, FIELDS("pid", "common_flags?") },
	{ "task:fork", recorded_fork },
	{ "sched:sched_process_fork", traced_fork, FIELDS("child_pid") },
	{ "task:exec", recorded_exec },
	{ "sched:sched_process_exec", traced_exec, FIELDS("old_pid") },
	{ "task:exit", exit_thread },
	{ ON_END, finish },
	/* None of these can fire in the middle of a switch. */
	{ "*syscalls:sys_*", confirm_current },
	{ "irq*_entry", confirm_current },
	{ "powerpc:timer_interrupt_entry", confirm_current },
	{ "powerpc:doorbell_entry", confirm_current },
	{ "power:cpu_idle", confirm_current },
	{ "irq:softirq_entry", enter_softirq, FIELDS("vec"), .paired = true },
	{ "irq:softirq_exit", leave_softirq },
};

const struct view model_sched = { HOOKS(hooks) };

void sched_settle_coverage(struct node *node)
{
	vec_each(each, &node->classes) {
		const struct event_class *class = *each;
		bool traced = streq(class->name, "sched:sched_switch") && class->thread_scan;
		bool recorded = streq(class->name, "task:switch");
		bool everyone = class->flags & CLASS_EVERY_THREAD;

		if (!class->occurs || (!traced && !recorded))
			continue;
		node->coverage.sees_switches = true;
		node->coverage.sees_all_switches |= everyone;
		node->coverage.sees_returns |= everyone || recorded;
		node->coverage.trusts_tracepoint |= everyone && traced;
	}
	node->coverage.sees_interrupts =
		node_meets(node, NEED_IRQS) && node_meets(node, NEED_TICKS);
	node->coverage.sees_last_switches &= node->coverage.sees_switches;
}

void sched_start(struct node *node)
{
	vec_each(thread, &node->threads)
		set_state(node, *thread, (*thread)->state);
	vec_each(row, &node->shared_rows.free)
		lane_set_state(&node->model->timeline, &(struct lane){ .row = *row },
			       STATE_NOT_ALIVE);
	vec_each(lane, &node->marks.free_lanes)
		lane_set_state(&node->model->timeline, *lane, STATE_NOT_ALIVE);
	vec_each(cpu, &node->cpus)
		if (*cpu && (*cpu)->active && node->coverage.sees_switches)
			dispatch_model_event(node, MODEL_SWITCH, *cpu, NULL);
}

bool sched_misses_few(const struct model *model)
{
	vec_each(node, &model->nodes)
		if ((*node)->sched.missed_switches >
		    MAX(FEW_SWITCHES, (*node)->sched.switches / FEW_IN))
			return false;
	return true;
}

bool sched_in_doubt(struct model *model)
{
	vec_each(each, &model->nodes) {
		for (struct node *node = *each; node->sched.settled < node->threads.n;
		     node->sched.settled++) {
			const struct thread *thread = node->threads.at[node->sched.settled];

			if (thread->woken_at && !thread->cpu && thread->state != STATE_RUNNABLE &&
			    lane_state_lasts(&model->timeline, &thread->lane))
				return true;
		}
	}
	return false;
}
