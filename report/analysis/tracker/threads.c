#include "report/analysis/tracker/threads.h"

#include "model/stacks.h"
#include "report/analysis/tracker/booking.h"
#include "report/analysis/tracker/calls.h"
#include "report/analysis/tracker/cpus.h"
#include "report/analysis/tracker/instances.h"
#include "report/analysis/tracker/preempted.h"
#include "report/analysis/tracker/sleeps.h"

static void end_preemption(struct tracker *t, struct tracked_thread *thread, u64 now)
{
	struct tracked_cpu *cpu = thread->preempted_from;

	preempted_leave(thread);
	cpu_follow_quota(t, cpu, now);
	if (!cpu->preempted.threads.n)
		tell(&t->to, preemption_end, cpu);
}

void thread_take_state(struct tracker *t, struct tracked_thread *thread, enum state state, u64 now)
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
		cpu_follow_quota(t, thread->cpu, now);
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
		cpu_set_current(t, thread->cpu, NULL, now);
	thread->cpu = cpu;
	thread->on_hidden_cpu = cpu_row && !cpu;
	if (!cpu)
		return;
	book_cpu(&t->to, cpu, now);
	thread->throttled_ns =
		unlikely(cpu->throttling->is_on) && thread->woken && thread->of_program
			? quotas_claim(&t->quotas, cpu->throttling, now - thread->woken_at, now)
			: 0;
	cpu_set_current(t, cpu, thread, now);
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

void thread_take_value(struct tracker *t, struct tracked_thread *thread, const struct record *r)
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

void threads_note_types(struct tracker *t)
{
	static const u32 types[] = { TYPE_SYSCALL,  TYPE_PLACEMENT, TYPE_FAULT,
				     TYPE_SAMPLE,   TYPE_WAITING,   TYPE_RUNTIME_WAITING,
				     TYPE_MPI_CALL, TYPE_MPI_SITE,  TYPE_USEFUL };

	for (size_t i = 0; i < COUNT(types); i++)
		t->readers[types[i] % TYPE_SLOTS] |= TRACKED_ON_THREADS;
	for (size_t kind = 0; kind < STALL_KINDS; kind++)
		t->readers[stall_kinds[kind].type % TYPE_SLOTS] |= TRACKED_ON_THREADS;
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

void thread_take_annotation(struct tracker *t, struct tracked_thread *thread,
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
