/*
 * Contention: findings on the elapsed time that the program's threads spent waiting for a CPU, by
 * what kept them from it.
 */
#include "report/analysis/analysis.h"
#include "report/analysis/noise/thieves.h"

#define TURNS_KEPT 8
#define UNSEEN_SHARE 0.5 /* of the running time; if more is unknown, so is the share of a CPU */
#define USED_DIVISOR 10 /* a CPU with this part of the busiest one's time is the program's too */
#define FIRST_STEPS_NS (5 * NS_PER_MS) /* that a program may take anywhere, before it is bound */

enum obstacle {
	BY_OTHERS, /* processes that have a name */
	BY_UNKNOWN,
	BY_OWN, /* threads */
	BY_QUOTA,
	BY_WAKING, /* the CPU was idle */
	OBSTACLES
};

/* The latest owners of a CPU are in a ring. Each turn ends where the next begins. */
struct turns {
	struct turn {
		u64 begin, owner;
	} ring[TURNS_KEPT];
	u64 count;
	u64 program_ns;
	bool is_taken; /* it is one of the program's CPUs, and another process has it now */
};

/* A thread's wait that is not yet put down to anything, since its CPU is not known until it ends.
 */
struct queueing {
	u64 ns;
	double elapsed;
};

struct contention {
	const struct elapsed *clocks;
	struct turns *by_cpu;
	struct queueing *by_row;
	double elapsed[OBSTACLES];
	u64 waited_ns[OBSTACLES]; /* summed over threads */

	u64 most_program_ns; /* on one CPU */
	unsigned n_taken;
	u64 since;
	double regained; /* the elapsed time that waiting threads would have had on the taken CPUs
			  */
};

static void start(void *state, const struct trace *trace)
{
	struct contention *c = state;

	c->clocks = trace->rows.elapsed;
	c->by_cpu = trace_array_by_cpu(trace, sizeof(*c->by_cpu));
	c->by_row = trace_array_by_row(trace, sizeof(*c->by_row));
}

static enum obstacle obstacle_of(u64 owner)
{
	if (owner == WHO_QUOTA)
		return BY_QUOTA;
	if (owner == OWNER_PROGRAM)
		return BY_OWN;
	if (owner == OWNER_IDLE)
		return BY_WAKING;
	return owner == OWNER_UNKNOWN ? BY_UNKNOWN : BY_OTHERS;
}

static void charge(struct contention *c, enum obstacle obstacle, struct queueing wait, double part)
{
	c->elapsed[obstacle] += wait.elapsed * part;
	c->waited_ns[obstacle] += whole_ns((double)wait.ns * part);
}

static void count_wait(void *state, const struct time_spent *time)
{
	struct contention *c = state;
	struct queueing *queueing = &c->by_row[time->thread->row];

	if (!time->thread->of_program)
		return;
	if (time->part == PART_PREEMPTED) {
		charge(c, obstacle_of(time->who ?: OWNER_UNKNOWN),
		       (struct queueing){ time->end - time->begin, time->elapsed }, 1);
	} else {
		queueing->ns += time->end - time->begin;
		queueing->elapsed += time->elapsed;
	}
}

static void advance(struct contention *c, u64 now)
{
	c->regained += (double)(now - c->since) * c->clocks->working.rate *
		       MIN(c->n_taken, c->clocks->n[WORKS_RUNNABLE]);
	c->since = now;
}

static void follow_state(void *state, const struct thread_state_change *change)
{
	advance(state, change->time);
}

static void keep_turn(void *state, const struct owner_change *change)
{
	struct contention *c = state;
	struct turns *turns = &c->by_cpu[change->cpu->row];

	advance(c, change->time);
	if (change->cpu->owner == OWNER_PROGRAM) {
		turns->program_ns +=
			change->time - turns->ring[(turns->count - 1) % TURNS_KEPT].begin;
		c->most_program_ns = MAX(c->most_program_ns, turns->program_ns);
	}
	c->n_taken -= turns->is_taken;
	turns->is_taken =
		obstacle_of(change->owner) == BY_OTHERS && !change->cpu->throttling->is_on &&
		turns->program_ns > MAX(c->most_program_ns / USED_DIVISOR, FIRST_STEPS_NS);
	c->n_taken += turns->is_taken;
	turns->ring[turns->count++ % TURNS_KEPT] = (struct turn){ change->time, change->owner };
}

/* The latest turns on the CPU that the thread gets stand for the whole of its wait. */
static void end_queueing(void *state, const struct cpu_switch *change)
{
	struct contention *c = state;
	const struct turns *turns = &c->by_cpu[change->cpu->row];
	struct queueing *queueing = change->next ? &c->by_row[change->next->row] : NULL;
	u64 held[OBSTACLES] = { 0 }, until = change->time;

	if (!queueing || !queueing->ns)
		return;

	u64 from = until - queueing->ns;

	for (u64 back = 1; back <= MIN(turns->count, TURNS_KEPT) && until > from; back++) {
		const struct turn *turn = &turns->ring[(turns->count - back) % TURNS_KEPT];

		held[obstacle_of(turn->owner)] += until - MAX(turn->begin, from);
		until = MAX(turn->begin, from);
	}
	if (until == change->time || turns->count <= TURNS_KEPT) {
		held[BY_UNKNOWN] += until - from;
		until = from;
	}
	for (enum obstacle obstacle = 0; obstacle < OBSTACLES; obstacle++)
		if (held[obstacle])
			charge(c,
			       obstacle != BY_OWN && is_queued_by_quota(change->cpu, queueing->ns)
				       ? BY_QUOTA
				       : obstacle,
			       *queueing, (double)held[obstacle] / (double)(change->time - until));
	*queueing = (struct queueing){ 0 };
}

/* A clause on how much of a CPU a thread got while it wanted one, if enough of it was seen. */
static const char *share_of_a_cpu(const struct trace *trace, double waited_ns)
{
	double running = (double)trace_running_ns(trace);
	bool is_one = trace->program && trace->rows.elapsed->most_running == 1;

	if (trace_elapsed_in(trace, PART_UNKNOWN) > UNSEEN_SHARE * running)
		return "";
	return intern_format(", so %s got %.0f%% of a CPU", is_one ? "it" : "a busy thread",
			     100 * running / (running + waited_ns));
}

static struct finding on_others(const struct contention *c, const struct trace *trace,
				const struct tables *tables)
{
	double cost = c->elapsed[BY_OTHERS] + c->elapsed[BY_UNKNOWN];
	double named = (double)c->waited_ns[BY_OTHERS], unnamed = (double)c->waited_ns[BY_UNKNOWN];
	const char *lost = trace_part_of_run(trace, cost),
		   *got = share_of_a_cpu(trace, named + unnamed);
	const char *thieves = named > unnamed
				      ? thieves_describe(tables, THIEVES_PROCESSES, unnamed / named)
				      : NULL;

	if (thieves)
		return (struct finding){
			FINDING_CPU_CONTENTION, cost,
			intern_format(
				"other processes kept %s from running for %s%s; %s went to %s",
				trace_subject(trace), lost, got, *got ? "the rest" : "that time",
				thieves),
			"Stop those processes, or pin them or the program to other CPUs"
		};
	return (struct finding){
		FINDING_CPU_CONTENTION, cost,
		intern_format("%s waited for a CPU for %s%s; this recording cannot tell who had %s",
			      trace_subject(trace), lost, got, *got ? "the rest" : "it"),
		trace_meets(trace, NEED_OTHER_PROCESSES)
			? "\"What each CPU did\" has the suspects. To be sure, record with -a, without -C and without loss"
			: "Record with -a, which takes privilege, to name the processes that had it"
	};
}

static const char *way_to_more_cpus(const struct trace *trace)
{
	if (trace->rows.elapsed->most_running < trace->rows.cpus.n)
		return "The machine has more CPUs: check how the program is bound, or run fewer threads";
	if (!trace_meets(trace, NEED_OTHER_PROCESSES))
		return "It could use more CPUs. Record with -a to see whether other processes held some";
	return "It could use more CPUs. On these, fewer threads or processes would do as well";
}

static struct finding on_own_threads(const struct contention *c, const struct trace *trace)
{
	double all = (double)trace_elapsed_ns(trace), running = (double)trace_running_ns(trace);
	unsigned cpus = trace->rows.elapsed->most_running;

	return (struct finding){
		FINDING_CPU_CONTENTION, c->elapsed[BY_OWN],
		intern_format(
			"%s took turns on %u CPU%s, which cost %s: on average %.2f ran, and %.2f waited behind them",
			trace->program ? "the program's own threads" : "the threads shown", cpus,
			plural(cpus), trace_part_of_run(trace, c->elapsed[BY_OWN]), running / all,
			(double)c->waited_ns[BY_OWN] / all),
		way_to_more_cpus(trace)
	};
}

static struct finding on_quota(const struct contention *c, const struct trace *trace)
{
	const char *limit = "";

	vec_each(node, &trace->model->nodes) {
		const struct node_accounts *its = &(*node)->accounts;

		if (its->quota.cgroup && !*limit)
			limit = intern_format(": the cgroup %s may use %s in every %s",
					      its->quota.cgroup, NS(its->quota.quota_ns),
					      NS(its->quota.period_ns));
	}
	return (struct finding){
		FINDING_CPU_QUOTA, c->elapsed[BY_QUOTA],
		intern_format("its own CPU quota throttled %s for %s%s", trace_subject(trace),
			      trace_part_of_run(trace, c->elapsed[BY_QUOTA]), limit),
		"Raise the quota, which a container's CPU limit sets, or run fewer threads"
	};
}

static struct finding on_waking(const struct contention *c, const struct trace *trace)
{
	return (struct finding){
		FINDING_WAKEUP_LATENCY, c->elapsed[BY_WAKING],
		intern_format(
			"threads that were ready to run waited for an idle CPU to take them for %s",
			trace_part_of_run(trace, c->elapsed[BY_WAKING])),
		"\"What does a wake-up cost?\" has each wait. Hand work over less often, or keep the CPUs out of deep C-states"
	};
}

/* Threads that crowd on one CPU because other processes hold the rest wait for those processes. */
static void blame_crowding(struct contention *c)
{
	double moved = MIN(c->regained - c->elapsed[BY_OTHERS], c->elapsed[BY_OWN]);

	if (moved <= 0)
		return;

	u64 waited_ns = whole_ns((double)c->waited_ns[BY_OWN] * moved / c->elapsed[BY_OWN]);

	c->elapsed[BY_OWN] -= moved;
	c->elapsed[BY_OTHERS] += moved;
	c->waited_ns[BY_OWN] -= waited_ns;
	c->waited_ns[BY_OTHERS] += waited_ns;
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	struct contention *c = state;

	vec_each(thread, &trace->rows.threads) {
		if (!thread->of_program)
			continue;
		charge(c, BY_UNKNOWN, c->by_row[thread->row], 1);
		charge(c, BY_UNKNOWN,
		       (struct queueing){ thread->sleep.hidden_wait_ns, thread->share.hidden_wait },
		       1);
	}
	blame_crowding(c);
	findings_add(&results->findings, on_others(c, trace, results->tables));
	findings_add(&results->findings, on_own_threads(c, trace));
	findings_add(&results->findings, on_quota(c, trace));
	findings_add(&results->findings, on_waking(c, trace));
}

static void release(void *state)
{
	struct contention *c = state;

	free(c->by_cpu);
	free(c->by_row);
}

const struct analysis analysis_contention = {
	.name = "contention",
	.gives = GIVES_FINDING,
	.state_size = sizeof(struct contention),
	.open = start,
	.on = {
		.time_spent = count_wait,
		.parts = BIT(PART_PREEMPTED) | BIT(PART_QUEUED),
		.thread_state_change = follow_state,
		.owner_change = keep_turn,
		.cpu_switch = end_queueing,
	},
	.finish = finish,
	.close = release,
};
