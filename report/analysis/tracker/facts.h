/*
 * The facts that the tracker finds in the stream, and the callbacks by which an analysis subscribes
 * to them. A fact about a change is told just before the change, so the CPUs and threads that it
 * points to still show what held until then. A fact lasts only for the call.
 *
 * Callbacks may run on the outputs' thread while the model moves on. They must not read labels,
 * names or anything else of the model that changes, nor intern a string: they keep values and ids,
 * and the analysis names them when it finishes.
 */
#pragma once

#include "report/analysis/tracker/rows.h"

/*
 * A thread spent the ns up to @end in one way. While it is preempted, several such facts with one
 * @end give each preemptor's sum. A fiber's time is told as its host's.
 */
struct time_spent {
	const struct tracked_thread *thread;
	u64 ns, end;
	enum item part;
	u64 who;
	double elapsed; /* its share of the elapsed time */
};

/* A thread went into another state. */
struct thread_state_change {
	const struct tracked_thread *thread;
	u64 time;
	enum state state;
};

/* A thread was woken at thread->woken_at by thread->waker. */
struct wakeup {
	const struct tracked_thread *thread;
	const struct tracked_cpu *cpu; /* the waker's, or NULL */
};

/* A woken thread reached a CPU. */
struct wakeup_end {
	const struct tracked_thread *thread;
	const struct tracked_cpu *cpu;
	u64 woken_at, time;
};

/* A sleep ended. The thread still shows its system call, its futex and its waker. */
struct sleep_end {
	const struct tracked_thread *thread;
	u64 begin, end;
	bool is_cut; /* by a gap, or by the end of the trace */
	/* The program stalled for this sleep, which something outside the program then ended. */
	bool has_stalled;
	struct elapsed_totals meanwhile;
};

/* The system call in thread->syscall returned. */
struct call {
	const struct tracked_thread *thread;
	u64 begin, end;
};

/* A thread was sampled. Its stack is an id for model/stacks.h. */
struct sample {
	const struct tracked_thread *thread;
	u32 stack;
	u64 period, time;
};

/* A thread sets the CPUs that it or another thread may run on. */
struct affinity_change {
	const struct tracked_thread *thread;
	u64 time;
};

/* A thread may have begun or ceased to wait for others, or has exited. */
struct wait_change {
	const struct tracked_thread *thread;
	u64 time;
	bool waits; /* from now on */
	unsigned n_waiting, n_awaited; /* how many threads were so until now */
};

/* An instance of a region or task. */
struct instance {
	const struct tracked_thread *thread;
	enum instance_kind kind;
	const struct frame *frame; /* with its name, its beginning and its ledger */
	u64 end; /* 0 when it begins */
};

/* A CPU became idle, busy or unknown. */
struct cpu_state_change {
	const struct tracked_cpu *cpu;
	u64 time;
	enum state state;
};

/* A CPU began to run another thread in place of cpu->current. */
struct cpu_switch {
	const struct tracked_cpu *cpu;
	u64 time;
	const struct tracked_thread *next; /* NULL for none, or for a thread that has no row */
};

/* A CPU passed from cpu->owner to another process, to the program or to the idle task. */
struct owner_change {
	const struct tracked_cpu *cpu;
	u64 time;
	u64 owner;
};

/* For an interval, a CPU served its innermost interrupt, or else its owner. */
struct cpu_time {
	const struct tracked_cpu *cpu;
	u64 begin, end;
};

/* The interrupt at cpu->interrupts[level] returned. */
struct interrupt_end {
	const struct tracked_cpu *cpu;
	unsigned level;
};

/* For an interval, cpu_preemptor() kept preempted threads of the program off a CPU. */
struct preempted_time {
	const struct tracked_cpu *cpu;
	u64 begin, end;
	bool all_waiting; /* each of those threads was only waiting for others */
	double elapsed; /* their shares of the elapsed time, together */
};

/* Since the previous such fact, the hypervisor took a part of a CPU's busy time. */
struct steal {
	const struct tracked_cpu *cpu;
	u64 ns, busy_ns;
};

enum wait_state {
	LATE_SENDER,
	LATE_RECEIVER,
	LATE_MEMBER, /* of a collective */
};

/* A call of MPI has returned, or was cut off. It is told once its partners are known. */
struct mpi_call_end {
	const struct tracked_thread *thread;
	u32 call; /* enum mpi_call */
	u64 site; /* a value of TYPE_MPI_SITE */
	u64 begin, end;
	u64 bytes; /* that it began to send, and that it received */
	/* It waited for this long, until the last of its partners came. The rest is transfer. */
	u64 late_ns;
	u32 late_row;
	enum wait_state state;
	bool is_unknown; /* what it waited for is, so it is not split */
	bool found_nothing; /* it is a poll, or a loop of them */
};

/* A send is over. With NO_ID for both ranks, a receive has found no send. */
struct mpi_message {
	s32 from, to;
	u64 bytes;
	bool is_unmatched;
	u32 sender, receiver; /* rows. The receiver is 0 unless the trace shows the receive's end */
	u64 sent, received;
};

/* A view drew a value or a point, on any kind of row. */
struct row_value {
	u32 type, row;
	u64 time, value;
};

struct value_callback {
	u32 type; /* a TYPE_* */
	void (*call)(void *state, const struct row_value *fact);
};

/* Any of these may be left out. @state is the analysis's own. */
struct callbacks {
	void (*time_spent)(void *state, const struct time_spent *fact);
	unsigned parts; /* a bit for each part that time_spent is called for */
	void (*thread_state_change)(void *state, const struct thread_state_change *fact);
	void (*wakeup)(void *state, const struct wakeup *fact);
	void (*wakeup_end)(void *state, const struct wakeup_end *fact);
	void (*sleep_end)(void *state, const struct sleep_end *fact);
	void (*call_end)(void *state, const struct call *fact);
	void (*sample)(void *state, const struct sample *fact);
	void (*affinity_change)(void *state, const struct affinity_change *fact);
	void (*wait_change)(void *state, const struct wait_change *fact);

	/* These three are told only of instances whose name is known. */
	void (*instance_begin)(void *state, const struct instance *fact);
	void (*instance_end)(void *state, const struct instance *fact);
	/* Its end is in a gap, or after the end of the trace. */
	void (*instance_unfinished)(void *state, const struct instance *fact);

	void (*cpu_state_change)(void *state, const struct cpu_state_change *fact);
	void (*cpu_switch)(void *state, const struct cpu_switch *fact);
	void (*owner_change)(void *state, const struct owner_change *fact);
	void (*cpu_time)(void *state, const struct cpu_time *fact);
	void (*interrupt_time)(void *state, const struct cpu_time *fact); /* only in interrupts */
	void (*interrupt_end)(void *state, const struct interrupt_end *fact);
	void (*preempted_time)(void *state, const struct preempted_time *fact);
	/* No preempted thread waits for the CPU any more, or the trace has ended. */
	void (*preemption_end)(void *state, const struct tracked_cpu *cpu);
	void (*steal)(void *state, const struct steal *fact);

	void (*mpi_call_end)(void *state, const struct mpi_call_end *fact);
	void (*mpi_message)(void *state, const struct mpi_message *fact);

	const struct value_callback *values; /* see VALUES() */
};

/* Subscribes to Paraver types: VALUES({ TYPE_FREQUENCY, take_frequency }, ...). */
#define VALUES(...) .values = ((const struct value_callback[]){ __VA_ARGS__, { 0 } })
