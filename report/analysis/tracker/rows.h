/*
 * What the tracker knows of each CPU and thread, as far as the stream has come. Analyses read it,
 * and only the tracker changes it. Times count from the start of the trace.
 */
#pragma once

#include "model/model.h"
#include "report/analysis/tracker/elapsed.h"
#include "report/analysis/tracker/ledger.h"

#define STATES (STATE_UNKNOWN + 1)
#define INTERRUPT_DEPTH 8

static inline bool state_is_sleep(enum state state)
{
	return state == STATE_BLOCKED || state == STATE_UNINTERRUPTIBLE;
}

/* The bits of tracked_thread's waiting. */
enum {
	WAITS_IN_REGION = 1,
	WAITS_IN_RUNTIME = 2
};

enum instance_kind {
	INSTANCE_REGION,
	INSTANCE_TASK,
	INSTANCE_KINDS
};

/* An instance of a region or task that is open. Those inside it add to its ledger as they end. */
struct frame {
	u32 name; /* an id for timeline_name(), or 0 if its beginning was not recorded */
	u32 source; /* the same for where a task's construct is in the code, or 0 */
	bool is_wait; /* the program marked it as waiting for others */
	u64 begin;
	u64 nested_ns; /* spent in the instances of its kind that were inside it */
	struct map ledger;
	struct untied_task *untied; /* if the frame is a piece of a task that has paused */
};

/* The innermost open instance is at index depth. Frames beyond it are kept for their memory. */
struct frame_stack {
	VEC(struct frame) frames;
	size_t depth;
	struct untied_task *resuming; /* what the next frame is a piece of, or NULL */
};

/* A thread's share of the elapsed time; see elapsed.h. */
struct thread_share {
	const struct share_clock *clock;
	double clock_then; /* what it read when the thread was last booked */
	/*
	 * For each part and stall. Running while it waits for others counts as ITEM_WAITING alone.
	 * PART_BLOCKED has every stall through which it slept, which other threads have too.
	 */
	double by_item[ITEMS];
	double hidden_wait; /* the share of the waits that only the kernel counted, which no item
			       has */
	u64 solo_ns, solo_then;
	enum activity activity;
	bool is_held, is_late;
};

/* See calls.h. */
struct thread_call {
	u64 since; /* the latest entry or return */
	u64 last; /* the value of TYPE_SYSCALL for the latest call */
	u64 count;
	u64 blocked_ns, cpu_ns; /* in the latest call */
	u64 least_ns, least_gap_ns; /* that a call took, and that lay between two; or U64_MAX */
	u32 futex; /* that the call waits on: an id for timeline_name(), or 0 */
	enum syscall_kind kind; /* of the call that it is in, if the critical path is wanted */
	bool has_returned;
	bool was_interrupted; /* a signal ended the latest call */
};

/* See sleeps.h. */
struct thread_sleep {
	struct elapsed_totals totals_then; /* when the latest sleep began */
	u64 unsplit_ns; /* the sleeps whose wake-up was not seen */
	u64 ended_stalls_ns; /* the stalls that ended with one of those */

	/* By the kernel's count of its waits for a CPU: */
	u64 checked_ns; /* how much of those sleeps lies between two readings */
	u64 queued_asleep_ns,
		queued_unknown_ns; /* waits that passed for a sleep, and for unknown time */
	bool has_reading;
	struct run_delay_reading {
		s64 excess; /* over the waits that were seen */
		u64 unsplit_ns, unknown_ns;
	} reading;
};

static inline u64 hidden_wait_ns(const struct thread_sleep *sleep)
{
	return sleep->queued_asleep_ns + sleep->queued_unknown_ns;
}

/* What a node's CPU quota is known to take from the program; see quotas.h. */
struct throttling {
	bool is_on; /* a window is open */
	bool is_blamed; /* and has time left */
	u64 left_ns, since;
	unsigned n_stopped; /* CPUs that use up that time */
	VEC(struct tracked_cpu *) cpus;
};

/* The share of the elapsed time for one preempted thread that works, and for one that waits. */
struct preempted_shares {
	double working, waiting;
};

/* For how long someone has kept the preempted threads off a CPU. */
struct preemptor_total {
	u64 who, ns;
	struct preempted_shares shares;
};

/* See preempted.h. */
struct preempted_threads {
	VEC(struct tracked_thread *) threads;
	unsigned n_working, n_waiting; /* of those that are the program's */
	VEC(struct preemptor_total) totals;
	size_t n_turns; /* of preemptors, since the totals began */
	const struct elapsed *elapsed;
	struct preempted_shares shares_then; /* its clocks, when the CPU was last booked */
};

static inline bool preempted_any_of_program(const struct preempted_threads *preempted)
{
	return preempted->n_working || preempted->n_waiting;
}

/* Any row that is not a CPU: a thread, a fiber, a row that threads share, or an extra row. */
struct tracked_thread {
	u32 row;
	const struct thread *thread; /* NULL unless the row is one thread's own */
	/* The row is that of the program's threads, or of any if no program is known. No fiber's
	 * is. */
	bool of_program;

	enum state state;
	u64 state_since, in_state[STATES];
	u64 booked_until;
	u64 exited_at; /* 0 if it has not */

	struct tracked_cpu *cpu; /* that runs it, or NULL */
	struct tracked_cpu *last_cpu; /* that it runs or last ran on; NULL after a gap */
	bool on_hidden_cpu; /* it runs on a CPU that has no row */
	bool preempted;
	struct tracked_cpu *preempted_from; /* NULL unless it is preempted from a known CPU */

	u64 syscall; /* the value of TYPE_SYSCALL for the call that it is in, or 0 */
	u64 stalls[STALL_KINDS]; /* the value of each kind's type */

	bool woken; /* and has not reached a CPU since */
	u64 woken_at;
	u64 throttled_ns; /* as it reaches a CPU: how much of its wait is put down to a quota */
	u64 waker; /* as the who of PART_BLOCKED */
	u32 left_at, woken_from; /* while it is off its CPU: its stack, and its waker's; or 0 */

	struct tracked_thread *fiber; /* that this thread runs, or NULL */
	struct tracked_thread *host; /* the thread that runs this fiber, or NULL */
	struct frame_stack open[INSTANCE_KINDS];

	unsigned waiting; /* for other threads: a bit for each type that says so */
	bool has_waited; /* at any time so far */
	bool awaited; /* it has waited before and works now, so others may be waiting for it */
	u64 wait_booked_until;
	u64 wait_ended, work_began; /* its latest wait, and its latest long stretch without one */

	struct thread_call call;
	struct thread_share share;
	struct thread_sleep sleep;
	struct {
		size_t index; /* among the threads that were preempted from its CPU */
		VEC(struct preemptor_total) booked; /* the CPU's totals, when it was last booked */
	} preemption;

	/* Known at the end, if it calls MPI: when it was done, and how much sooner it would have
	 * been on an ideal network. */
	struct {
		u64 real_end, lead_ns;
	} ideal;
};

struct tracked_cpu {
	u32 row;
	const struct node *node;
	const struct cpu *cpu;

	enum state state, previous_state;
	u64 state_since, in_state[STATES];
	u64 booked_until;

	struct tracked_thread *current; /* NULL unless it runs a thread that has a row */
	u64 owner; /* the latest value of TYPE_OWNER that was not an interrupt */
	u32 tid, previous_tid; /* of the thread that it runs, with or without a row; or 0 */
	u64 tid_since;
	u64 serving; /* OWNER_IRQ, OWNER_SOFT_IRQ or 0 */
	unsigned depth; /* of nested interrupts */
	u64 interrupts[INTERRUPT_DEPTH]; /* values of TYPE_INTERRUPT, the outermost first */
	u64 mhz; /* 0 if not known */
	bool is_in_gap;
	struct throttling *throttling; /* its node's */
	bool is_stopped; /* while a window is open: others keep preempted threads of the program off
			    it */
	struct preempted_threads preempted;
};

/* Who keeps the preempted threads off a CPU: its owner, or WHO_QUOTA. */
static inline u64 cpu_preemptor(const struct tracked_cpu *cpu)
{
	return cpu->throttling->is_blamed && cpu->owner != OWNER_PROGRAM ? WHO_QUOTA : cpu->owner;
}

/* The tid that a CPU ran until @now, although it may have changed already in that instant. */
static inline u32 cpu_tid_until(const struct tracked_cpu *cpu, u64 now)
{
	return cpu->tid_since == now ? cpu->previous_tid : cpu->tid;
}

/* The value of TYPE_INTERRUPT that a CPU serves now, or 0. */
static inline u64 innermost_interrupt(const struct tracked_cpu *cpu)
{
	return cpu->depth ? cpu->interrupts[cpu->depth - 1] : 0;
}

/* The ledger of a thread's whole life. It is complete once the stream has ended. */
static inline const struct map *lifetime_ledger(const struct tracked_thread *thread)
{
	return &thread->open[INSTANCE_REGION].frames.at[0].ledger;
}
