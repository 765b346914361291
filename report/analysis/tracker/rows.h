/*
 * What the tracker knows of each CPU and thread, as far as the stream has come. Analyses read it,
 * and only the tracker changes it. Times count from the start of the trace.
 */
#pragma once

#include "model/model.h"
#include "report/analysis/tracker/ledger.h"

#define STATES (STATE_UNKNOWN + 1)
#define INTERRUPT_DEPTH 8

enum instance_kind {
	INSTANCE_REGION,
	INSTANCE_TASK,
	INSTANCE_KINDS
};

/* An instance of a region or task that is open. Those inside it add to its ledger as they end. */
struct frame {
	u32 name; /* an id for timeline_name(), or 0 if its beginning was not recorded */
	bool is_wait; /* the program marked it as waiting for others */
	u64 begin;
	struct map ledger;
};

/* The innermost open instance is at index depth. Frames beyond it are kept for their memory. */
struct frame_stack {
	VEC(struct frame) frames;
	size_t depth;
};

/* Any row that is not a CPU: a thread, a fiber, a row that threads share, or an extra row. */
struct tracked_thread {
	u32 row;
	const struct thread *thread; /* NULL unless the row is one thread's own */
	bool of_program; /* true for every row if no program is known */

	enum state state;
	u64 state_since, in_state[STATES];
	u64 booked_until;

	struct tracked_cpu *cpu; /* that runs it, or NULL */
	struct tracked_cpu *last_cpu; /* that it runs or last ran on; NULL after a gap */
	bool on_hidden_cpu; /* it runs on a CPU that has no row */
	bool preempted;
	struct tracked_cpu *preempted_from; /* NULL unless it is preempted from a known CPU */

	u64 syscall; /* the value of TYPE_SYSCALL for the call that it is in, or 0 */
	u64 stalls[STALL_KINDS]; /* the value of each kind's type */

	bool woken; /* and has not reached a CPU since */
	u64 woken_at;
	u64 waker; /* as the who of PART_BLOCKED */

	struct tracked_thread *fiber; /* that this thread runs, or NULL */
	struct tracked_thread *host; /* the thread that runs this fiber, or NULL */
	struct frame_stack open[INSTANCE_KINDS];

	unsigned waiting; /* for other threads: a bit for each type that says so */
	bool has_waited; /* at any time so far */
	bool awaited; /* it has waited before and works now, so others may be waiting for it */
	u64 wait_booked_until;
};

struct tracked_cpu {
	u32 row;
	const struct node *node;
	const struct cpu *cpu;

	enum state state, previous_state;
	u64 state_since, in_state[STATES];
	u64 booked_until;

	struct tracked_thread *current; /* NULL unless it runs a thread that has a row */
	VEC(struct tracked_thread *) preempted; /* from this CPU, and still waiting */
	u64 owner; /* the latest value of TYPE_OWNER that was not an interrupt */
	u64 serving; /* OWNER_IRQ, OWNER_SOFT_IRQ or 0 */
	unsigned depth; /* of nested interrupts */
	u64 interrupts[INTERRUPT_DEPTH]; /* values of TYPE_INTERRUPT, the outermost first */
	u64 mhz; /* 0 if not known */
};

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
