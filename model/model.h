/* What a trace is about: nodes, their CPUs, processes and threads. */
#pragma once

#include "model/event.h"
#include "model/timeline/arrow.h"
#include "model/timeline/chan.h"
#include "model/clock.h"

#define CPUS_LIMIT 16384 /* on one node */
#define THREADS_LIMIT (4 << 20) /* on one node, in the whole recording */
#define IDLE_INDEX BIT(31)
#define COMM_SIZE 16 /* the kernel's limit on a thread's name, with its NUL */

struct process {
	struct node *node;
	s32 pid; /* NO_ID for the process that collects threads whose process is unknown */
	s32 rank; /* or NO_ID */
	u32 serial; /* order of appearance */
	bool in_program;
	bool narrow; /* a 32-bit program */
	bool marks_in_pt;
	bool maps_spinning_runtime; /* OpenMP's or MPI's, whose waits only marks can show */
	bool has_openmp; /* its runtime has started the tool of --openmp */
	struct process *parent;
	struct thread *leader; /* may be NULL */
	struct address_space *space;
	struct lane lane; /* for values of the whole process, drawn on its first row */
	struct runtime *runtime; /* NULL until its task runtime has an event */
	struct mpi_process *mpi; /* NULL unless --mpi has seen it make a call */
};

struct thread {
	s32 tid;
	s32 kernel_tid; /* as of its latest event, or NO_ID */
	struct process *process;
	struct cpu *cpu; /* the CPU that runs it, or NULL */
	const char *comm; /* its name now, or NULL */
	struct lane lane;
	enum state state;
	u32 index; /* in its node's threads; for an idle task, IDLE_INDEX plus its CPU's number */
	struct worker *worker; /* NULL unless a task runtime knows it */
	struct fiber *fiber; /* that it runs, or NULL */
	bool fiber_unknown; /* which fiber it runs is unknown, since marks were lost */
	bool idle; /* a CPU's idle task */
	bool exiting;
	bool in_call; /* a system call */
	bool folded; /* will get a shared row when it first appears */
	bool is_linked; /* it is the program's, or none is known, and it has a row of its own */
	bool may_mark; /* see marks_add_thread() */
	bool is_live; /* it is in its node's list of live threads */
	bool named; /* its name comes from a record, not only from a tracepoint's field */
	bool outside; /* it is outside the recorder's PID namespace, so tid is the kernel's */
	struct thread *successor; /* the thread that got its tid later, or NULL */

	u32 softirq; /* that it was serving when it was preempted, as for a CPU */
	u64 woken_at;
	struct arrow from_thread, from_cpu;

	const char *name; /* the last name that it had, or NULL */
	u64 born; /* 0 if before the recording */
	u64 marks_from; /* a flight recorder wrote over its marks up to this time, which may be
			   U64_MAX; or 0 */
};

struct loss_total {
	u64 gaps, ns, records;
};

struct cpu {
	struct thread *current; /* NULL if unknown */
	struct thread *previous; /* the last thread to leave */
	struct thread *worker; /* that a task runtime has put here, or NULL */
	struct lane lane;
	s32 number, socket, core, numa; /* NO_ID where unknown */
	u32 softirq; /* 1 + the number of the one that it serves, or 0 */
	u64 interrupted_until; /* a soft IRQ that begins by then may be a hard interrupt's */
	bool active; /* has events */
	bool halting; /* from MWAIT, PWRE or EXSTOP until it is seen running */
	u64 asleep_since; /* the time of its PWRE, or 0 */
	u32 gaps[LOSS_KINDS]; /* how many are open */
	u64 gap_start[LOSS_KINDS]; /* since the origin */
	struct loss_total early_loss[LOSS_KINDS]; /* open gaps that began before the selection */
	struct thread idle;
};

struct idle_state {
	u32 index;
	s32 hint; /* for MWAIT, or NO_ID */
	const char *name;
};

typedef VEC(struct idle_state) idle_table;

/* A process took a name. */
struct naming {
	struct process *process;
	const char *name, *before;
	u64 time;
};

struct program_root {
	s32 pid, rank;
	struct process *process; /* NULL for the first process with that pid */
};

/* How one of the program's first processes ended. */
struct program_ending {
	s32 pid, rank; /* rank is NO_ID outside a parallel job */
	s32 exit_status; /* NO_ID if a signal ended it */
	const char *signal; /* such as "SIGTERM", or NULL */
};

/* The model's own events. Views hook them by these names. */
#define ON_SWITCH "model:switch" /* a CPU has another thread, a renamed one, or an unknown one */
#define ON_FORGET "model:forget" /* a thread may do things that are not recorded */
#define ON_AWAKE "model:awake" /* a CPU that PT saw halting runs again, or PT is lost */
#define ON_WORKER_IN "model:worker_in" /* a thread starts or goes on working for its runtime */
#define ON_WORKER_OUT "model:worker_out"
#define ON_FIBER "model:fiber" /* a thread runs another fiber, or none */
#define ON_MARKS_LOST "model:marks_lost" /* some of a thread's marks may be missing */
#define ON_MISSED_SWITCH \
	"model:missed_switch" /* the kernel recorded nothing on a CPU for a while */
#define ON_END "model:end" /* there are no more events; it comes once for each node */
enum model_event {
	MODEL_SWITCH,
	MODEL_FORGET,
	MODEL_AWAKE,
	MODEL_WORKER_IN,
	MODEL_WORKER_OUT,
	MODEL_FIBER,
	MODEL_MARKS_LOST,
	MODEL_MISSED_SWITCH,
	MODEL_END,
	MODEL_EVENTS
};

/* What a node's recording says that the program is. */
struct node_program {
	VEC(struct program_root) roots; /* its first processes */
	const char *command; /* its command, if there are no roots */
	VEC(struct naming) namings;
	const char *name; /* NULL if no program is known */
	VEC(struct program_ending) endings; /* of the roots that pt-record saw end */
	enum {
		FATE_OPEN, /* until the node's recording ends */
		FATE_EXITED,
		FATE_UNKNOWN
	} fate;
};

/* What pt-record read from the kernel's own accounts. It is known before the second pass. */
struct node_accounts {
	bool has_run_delays, has_steal;
	bool has_quotas; /* the program's cgroups were watched, whether or not one has a quota */
	/* The CPU quota that stopped the program longest. @cgroup is NULL if none did. */
	struct {
		const char *cgroup;
		u64 quota_ns, period_ns;
		u64 throttled_ns; /* in the whole of one recording, whatever is selected */
	} quota;
};

/* How much of what happened on a node its recordings show. It is known before the second pass. */
struct coverage {
	u64 late_start; /* the earliest late_start of the node's sources */
	u64 strays_until; /* up to then, the program may run on CPUs where it is not followed; or 0
			   */
	bool some_cpus_only;
	bool sees_switches, sees_all_switches;
	bool sees_returns; /* when a thread comes back to a CPU, and not only when it leaves */
	bool sees_interrupts; /* of devices and of other CPUs */
	bool sees_last_switches; /* which come after a thread's exit, even without all switches */
	bool trusts_tracepoint; /* sched_switch has every switch, so switch records add nothing */
	bool pt_follows_program;
	u64 sample_period; /* the running time between two samples of a profile, or 0 if unknown */
	bool samples_count_ns; /* a sample's period is a time, and no number of cycles */
	u64 pt_resolution; /* in ns, or 0 without PT, or U64_MAX with only TSC packets */
};

/* The scheduler model's state; see sched.c. */
struct node_sched {
	u64 switches, missed_switches;
	u64 last_switch; /* the time of the latest switch that was traced */
	u64 missed_lately; /* how many switches were missed since then */
	size_t settled; /* how many threads sched_in_doubt() is done with */
};

/* Everything that the node's programs have named in their marks. */
struct node_marks {
	VEC(struct mark_name *) names, channels, counters;
	VEC(struct fiber *) fibers;
	struct map fibers_by_process; /* see fibers.h */
	VEC(struct thread *) alive; /* and those that have ended since the latest gap */
	VEC(struct lane *) free_lanes; /* of the shared rows that no fiber has now */
	bool has_folded_fibers;
	u64 fibers_turned_away; /* that found every shared row taken */
	u64 cut_threads; /* whose marks within the trace a flight recorder may have written over */
};

/* The rows on which threads take turns when Paraver has too few. */
struct shared_rows {
	u32 first; /* 0 if there are none */
	VEC(u32) free;
	u64 turned_away; /* threads that found every shared row taken */
};

/* One boot of one host. */
struct node {
	struct model *model;
	u32 serial; /* from 1, in the order in which its model's inputs named the nodes */
	u32 number; /* from 1 among all nodes, in the order of their rows once that is known */
	const char *host, *boot, *arch, *cpu_model, *kernel; /* interned; NULL where unknown */
	const char *name; /* the host's, made unique once the nodes are in order */
	struct node *namesake; /* the next node with the same host, or NULL */
	u32 lowest_rank; /* set at the same time; above every rank if the node has none */
	struct map facts; /* what pt-record noted about the host, by interned key */
	u32 inputs; /* how many perf recordings it has */

	struct node_clock clock;
	struct node *timed_by; /* whose clock its events are in: as a rule, its own */
	struct alignment alignment;

	VEC(struct event_class *) classes;
	struct event_class *model_events[MODEL_EVENTS];

	VEC(struct cpu *) cpus; /* by number, with NULL for those that do not exist */
	idle_table idle_states;

	VEC(struct process *) processes;
	VEC(struct thread *) threads, live;
	struct process *unknown_process;
	struct map by_tid;
	struct map by_kernel_tid; /* only in a PID namespace */
	struct thread_scan *thread_scan;
	struct objects *objects; /* see node_objects() */
	bool needs_symbols;

	struct node_program program;
	struct node_accounts accounts;
	struct coverage coverage;
	struct node_sched sched;
	struct node_marks marks;
	struct shared_rows shared_rows;
	struct {
		u32 all, in_records;
	} open_gaps; /* summed over its CPUs */
};

/* A row that is neither a CPU nor a thread. */
struct extra_row {
	struct lane lane;
	struct node *node;
	const char *application, *task, *name;
	u32 application_rank, task_rank, rank; /* order of appearance */
	bool is_fiber, is_folded;
};

/* The part of a recording that is to be drawn. */
struct selection {
	u64 from, to; /* since its first event; 0 for no end */
	struct map cpus, pids; /* each empty for all */
};

static inline bool selection_has(const struct map *chosen, s32 id)
{
	return !chosen->n || map_get(chosen, id);
}

/* What the views know of all nodes, although their model may hold only one; see survey.h. */
struct survey {
	u32 n_nodes;
	need_set may_meet; /* some node has recorded a class for these */
	need_set has_events; /* and such a class has events */
	bool has_mpi, has_openmp;
	VEC(idle_table) idle_tables; /* each different from the others */
};

struct model {
	u64 now; /* by the clock of the node whose event this is */
	VEC(struct node *) nodes;
	struct map hosts; /* the first node of each, by its name */
	struct survey survey;
	struct relay *relay; /* NULL unless its one node is converted apart from the others */
	VEC(struct extra_row *) extra_rows;
	VEC(struct view_instance *) views; /* the model's own hooks come first */
	struct timeline timeline;
	const struct selection *selection;
	struct anonymous *anonymous; /* NULL unless other people's names are hidden */
	time_t date; /* of the first input */
	const char *symfs; /* where to look for binaries; "" for here */
	bool keeps_mangling;
	struct map demangled; /* by the address of a symbol's text */
	struct trail *trail; /* the critical path, if it is to be drawn; a prepass owns it */
	struct stacks *stacks; /* NULL until one is taken */
	struct loss_total loss[LOSS_KINDS];
	bool damaged; /* events contradict each other, and a warning has said how */
	bool several_runs; /* the inputs are of several runs of a job, and a warning has said so */
	u64 rowless; /* threads, fibers and other rows that the limit on rows has left out */
	u32 workers;
};

void model_free(struct model *model);

/* The node of a host's boot, new if need be. Either may be NULL. */
struct node *model_node(struct model *model, const char *host, const char *boot);
/* What a recording of perf's says of where it was made. */
struct node_identity {
	const char *host, *boot; /* interned, or NULL */
	enum host_clock clock;
	struct knot date; /* as in struct node_clock */
};

/* The node of such a recording, new if need be. It has one more input from now on. */
struct node *model_recorded_node(struct model *model, const struct node_identity *identity);
/* A new node, even if another input has the same host and boot. */
struct node *model_new_node(struct model *model, const char *host, const char *boot);

struct process *node_add_process(struct node *node, s32 pid);

/* A new thread, which no id finds yet. */
struct thread *node_add_thread(struct node *node, struct process *process, s32 tid);

/* What stands for a thread in a record. It is never 0, and holds once the nodes are in order. */
static inline u64 thread_id(const struct thread *thread)
{
	return key_pair(thread->process->node->number, thread->index);
}

/* The thread that has a thread_id(). */
struct thread *model_thread(const struct model *model, u64 id);

/* The value of one of the facts in docs/side-data.md, or NULL. */
const char *node_fact(const struct node *node, const char *key);

/* A CPU, new if need be. @number is below CPUS_LIMIT. */
struct cpu *node_add_cpu(struct node *node, s32 number);
/* The first class whose name fits a shell pattern, or NULL. */
struct event_class *node_class(const struct node *node, const char *pattern, bool must_occur);

static inline struct cpu *node_cpu(const struct node *node, s64 number)
{
	return (u64)number < node->cpus.n ? node->cpus.at[number] : NULL;
}

/*
 * Every thread that an event is about passes through node_touch(). That keeps the list of live
 * threads, so that a gap need not visit all threads.
 */
void node_add_live(struct node *node, struct thread *thread);

static inline struct thread *node_touch(struct node *node, struct thread *thread)
{
	if (unlikely(!thread->is_live))
		node_add_live(node, thread);
	return thread;
}

#define OUTSIDE_KEY(kernel_tid) key_pair(1, kernel_tid)

/* The thread that has an id now, or NULL. Id 0 is the idle task of @cpu, which may be NULL. */
struct thread *node_thread(struct node *node, struct cpu *cpu, s32 tid);
/* The same for an id in a tracepoint's field. */
struct thread *node_kernel_thread(struct node *node, struct cpu *cpu, s32 kernel_tid);

static inline bool thread_in_program(const struct thread *thread)
{
	return thread->process->in_program;
}
