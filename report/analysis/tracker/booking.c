#include "report/analysis/tracker/booking.h"

#include "report/analysis/tracker/preempted.h"

static void add_to_frames(struct tracked_thread *thread, u64 key, u64 amount)
{
	map_add(innermost_ledger(thread, INSTANCE_REGION), key, amount);
	if (thread->open[INSTANCE_TASK].depth)
		map_add(innermost_ledger(thread, INSTANCE_TASK), key, amount);
}

void book_amount(struct tracked_thread *thread, u64 key, u64 amount)
{
	if (unlikely(!amount))
		return;
	add_to_frames(thread, key, amount);
	if (unlikely(thread->fiber))
		add_to_frames(thread->fiber, key, amount);
}

static inline u64 part_on_cpu(const struct tracked_thread *thread)
{
	const struct tracked_cpu *cpu = thread->cpu;

	/* On a CPU that was left out, interrupts would pass for the thread's own code. */
	if (unlikely(!cpu && thread->on_hidden_cpu))
		return item_key(PART_UNKNOWN, 0);
	if (cpu && cpu->serving)
		return item_key(cpu->serving == OWNER_IRQ ? PART_IRQ : PART_SOFT_IRQ,
				innermost_interrupt(cpu));
	return item_key(thread->syscall ? PART_SYSCALL : PART_OWN, thread->syscall);
}

/* If the CPU that a thread was preempted from is idle, it has moved to another CPU's queue. */
static u64 part_behind(u64 preemptor)
{
	if (preemptor == OWNER_IDLE)
		return item_key(PART_QUEUED, 0);
	return item_key(PART_PREEMPTED, preemptor == OWNER_UNKNOWN ? 0 : preemptor);
}

static u64 part_off_cpu(const struct tracked_thread *thread)
{
	if (thread->state == STATE_RUNNABLE && thread->preempted)
		return part_behind(OWNER_UNKNOWN);
	if (thread->state == STATE_RUNNABLE)
		return item_key(PART_QUEUED, 0);
	if (state_is_sleep(thread->state))
		return item_key(PART_BLOCKED, thread->waker);
	return item_key(PART_UNKNOWN, 0);
}

u64 present_part(const struct tracked_thread *thread)
{
	return thread->state == STATE_RUNNING ? part_on_cpu(thread) : part_off_cpu(thread);
}

static bool has_open_instance(const struct tracked_thread *thread)
{
	return thread->open[INSTANCE_REGION].depth || thread->open[INSTANCE_TASK].depth;
}

/* The thread's share of the elapsed time since it was last booked. */
static inline double take_share(struct tracked_thread *thread, u64 now)
{
	double then = thread->share.clock_then;

	thread->share.clock_then = share_clock_read(thread->share.clock, now);
	return thread->share.clock_then - then;
}

static inline void book_share(const struct subscribers *to, struct tracked_thread *thread, u64 key,
			      u64 ns, double elapsed)
{
	enum item part = item_of(key);

	thread->call.cpu_ns += part == PART_SYSCALL ? ns : 0;
	thread->share.by_item[thread->share.activity == WAITS_RUNNING ? ITEM_WAITING : part] +=
		elapsed;
	tell_list(&to->time_spent[part], time_spent,
		  &(struct time_spent){ thread, ns, thread->booked_until, part, who_of(key),
					elapsed });
}

static void book_preempted(const struct subscribers *to, struct tracked_thread *thread)
{
	book_cpu(to, thread->preempted_from, thread->booked_until);
	for (size_t i = 0; i < thread->preempted_from->preempted.totals.n; i++) {
		struct taken_time taken = preempted_take(thread, i);

		if (!taken.ns)
			continue;
		book_amount(thread, part_behind(taken.who), taken.ns);
		if (thread->left_at)
			book_amount(thread, item_key(ITEM_QUEUED_AT, thread->left_at), taken.ns);
		book_share(to, thread, part_behind(taken.who), taken.ns, taken.elapsed);
	}
}

/* Any interval, however the thread spent it. */
static NOINLINE void book_any_interval(const struct subscribers *to, struct tracked_thread *thread,
				       u64 now)
{
	u64 ns = now - thread->booked_until, key;
	double elapsed = take_share(thread, now);

	thread->booked_until = now;
	if (unlikely(thread->fiber))
		thread->fiber->booked_until = now;
	for (size_t kind = 0; kind < STALL_KINDS; kind++) {
		if (likely(!thread->stalls[kind]))
			continue;
		book_amount(thread, item_key(ITEM_STALL + kind, thread->stalls[kind]), ns);
		thread->share.by_item[ITEM_STALL + kind] += elapsed;
	}

	if (thread->preempted_from) {
		book_preempted(to, thread);
		return;
	}
	if (likely(thread->state == STATE_RUNNING)) {
		key = part_on_cpu(thread);
		book_amount(thread, key, ns);
		if (thread->cpu && thread->cpu->mhz) {
			book_amount(thread, item_key(ITEM_MHZ_NS, 0), thread->cpu->mhz * ns);
			book_amount(thread, item_key(ITEM_CLOCKED_NS, 0), ns);
		}
	} else if (thread->state != STATE_NOT_ALIVE || has_open_instance(thread)) {
		key = part_off_cpu(thread);
		book_amount(thread, key, ns);
		if (thread->syscall && item_of(key) == PART_BLOCKED)
			book_amount(thread, item_key(ITEM_BLOCKED_IN, thread->syscall), ns);
		if (thread->left_at && item_of(key) != PART_UNKNOWN)
			book_amount(thread,
				    item_key(item_of(key) == PART_BLOCKED ? ITEM_BLOCKED_AT
									  : ITEM_QUEUED_AT,
					     thread->left_at),
				    ns);
	} else {
		return;
	}
	book_share(to, thread, key, ns, elapsed);
}

static inline bool is_stalled(const struct tracked_thread *thread)
{
	for (size_t kind = 0; kind < STALL_KINDS; kind++)
		if (thread->stalls[kind])
			return true;
	return false;
}

/* In most intervals a thread just runs, and only one amount in one ledger grows. */
static void book_interval(const struct subscribers *to, struct tracked_thread *thread, u64 now)
{
	if (unlikely(thread->state != STATE_RUNNING || thread->fiber || is_stalled(thread) ||
		     thread->open[INSTANCE_TASK].depth || (thread->cpu && thread->cpu->mhz))) {
		book_any_interval(to, thread, now);
		return;
	}

	u64 key = part_on_cpu(thread), ns = now - thread->booked_until;
	double elapsed = take_share(thread, now);

	thread->booked_until = now;
	map_add(innermost_ledger(thread, INSTANCE_REGION), key, ns);
	book_share(to, thread, key, ns, elapsed);
}

void book_thread(const struct subscribers *to, struct tracked_thread *thread, u64 now)
{
	thread = thread->host ?: thread;
	if (thread->booked_until != now)
		book_interval(to, thread, now);
}

void book_cpu(const struct subscribers *to, struct tracked_cpu *cpu, u64 now)
{
	u64 begin = cpu->booked_until;

	if (begin == now)
		return;
	cpu->booked_until = now;
	if (cpu->preempted.threads.n)
		preempted_book(to, cpu, begin, now);
	if (cpu->current)
		book_thread(to, cpu->current, now);
	tell(to, cpu_time, &(struct cpu_time){ cpu, begin, now });
	if (cpu->depth)
		tell(to, interrupt_time, &(struct cpu_time){ cpu, begin, now });
}

void book_turn(const struct subscribers *to, struct tracked_cpu *cpu, u64 now)
{
	book_cpu(to, cpu, now);
	if (likely(!preempted_count_turn(&cpu->preempted)))
		return;
	vec_each(thread, &cpu->preempted.threads)
		book_thread(to, *thread, now);
	preempted_restart(&cpu->preempted);
}
