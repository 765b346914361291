/*
 * Contention: findings on the elapsed time that the program's threads spent waiting for a CPU, by
 * what kept them from it.
 */
#include "report/analysis/analysis.h"
#include "report/analysis/noise/crowding.h"
#include "report/analysis/tracker/turns.h"

#define UNSEEN_SHARE 0.5 /* of the running time; if more is unknown, so is the share of a CPU */
#define BUSY_SHARE 0.75 /* of its CPUs, that a program which needs more of them keeps busy */

enum obstacle {
	BY_OTHERS, /* processes that have a name */
	BY_UNKNOWN,
	BY_OWN, /* threads */
	BY_QUOTA,
	BY_WAKING, /* the CPU was idle */
	OBSTACLES
};

/* A thread's wait for a CPU, and its share of the elapsed time. */
struct wait {
	double ns, elapsed;
};

struct contention {
	struct turns *by_cpu;
	struct wait
		*queued; /* by row: not yet put down to anything, since the CPU is not known yet */
	struct wait by_obstacle[OBSTACLES];
	struct thefts thefts; /* of elapsed time */
	struct crowding crowding;
};

static void start(void *state, const struct trace *trace)
{
	struct contention *c = state;

	c->by_cpu = trace_array_by_cpu(trace, sizeof(*c->by_cpu));
	c->queued = trace_array_by_row(trace, sizeof(*c->queued));
	c->thefts = thefts_new(trace);
	crowding_start(&c->crowding, trace);
}

static struct wait part_of(struct wait wait, double part)
{
	return (struct wait){ wait.ns * part, wait.elapsed * part };
}

static void add_wait(struct wait *total, struct wait wait)
{
	total->ns += wait.ns;
	total->elapsed += wait.elapsed;
}

static enum obstacle obstacle_of(const struct tracked_cpu *cpu, u64 owner, double waited_ns)
{
	if (owner == WHO_QUOTA)
		return BY_QUOTA;
	if (owner == OWNER_PROGRAM)
		return BY_OWN;
	/* A throttle leaves the CPU idle too, if its time has been put down to an earlier wait. */
	if (owner == OWNER_IDLE)
		return cpu->throttling->is_on && waited_ns > NS_PER_MS ? BY_UNKNOWN : BY_WAKING;
	return owner <= OWNER_UNKNOWN ? BY_UNKNOWN : BY_OTHERS;
}

static void charge(struct contention *c, const struct tracked_cpu *cpu, u64 owner, u32 tid,
		   struct wait wait)
{
	enum obstacle obstacle = obstacle_of(cpu, owner, wait.ns);

	add_wait(&c->by_obstacle[obstacle], wait);
	if (obstacle == BY_OTHERS)
		thefts_add(&c->thefts, cpu->row, owner, tid, whole_ns(wait.elapsed));
}

static void count_wait(void *state, const struct time_spent *time)
{
	struct contention *c = state;
	const struct tracked_cpu *cpu = time->thread->preempted_from;
	struct wait wait = { (double)time->ns, time->elapsed };

	if (!time->thread->of_program)
		return;
	if (time->part == PART_QUEUED)
		add_wait(&c->queued[time->thread->row], wait);
	else if (time->who)
		add_wait(&c->by_obstacle[obstacle_of(cpu, time->who, wait.ns)], wait);
	else
		add_wait(&c->by_obstacle[BY_UNKNOWN], wait);
}

static void count_theft(void *state, const struct preempted_time *time)
{
	const struct tracked_cpu *cpu = time->cpu;

	if (obstacle_of(cpu, cpu_preemptor(cpu), 0) == BY_OTHERS)
		thefts_add(&((struct contention *)state)->thefts, cpu->row, cpu->owner, cpu->tid,
			   whole_ns(time->elapsed));
}

static void follow_state(void *state, const struct thread_state_change *change)
{
	crowding_advance(&((struct contention *)state)->crowding, change->time);
}

static void follow_affinity(void *state, const struct affinity_change *change)
{
	if (change->thread->of_program)
		crowding_forget(&((struct contention *)state)->crowding, change->time);
}

static void keep_turn(void *state, const struct owner_change *change)
{
	struct contention *c = state;

	crowding_change_owner(&c->crowding, change);
	turns_add(&c->by_cpu[change->cpu->row], change);
}

/* The latest turns on the CPU that a thread gets stand for the whole of its wait. */
static void charge_turns(struct contention *c, const struct tracked_cpu *cpu, struct wait wait,
			 u64 now)
{
	const struct turns *turns = &c->by_cpu[cpu->row];
	u64 from = now - MIN(whole_ns(wait.ns), now), until = now;

	if (turns->count > TURNS_KEPT)
		from = MAX(from, turn_at(turns, TURNS_KEPT)->begin);
	if (from == now)
		return;
	for (u64 back = 1; back <= turns_kept(turns) && until > from; back++) {
		const struct turn *turn = turn_at(turns, back);
		u64 begin = MAX(turn->begin, from);

		charge(c, cpu, turn->owner, turn->tid ?: cpu_tid_until(cpu, now),
		       part_of(wait, (double)(until - begin) / (double)(now - from)));
		until = begin;
	}
	add_wait(&c->by_obstacle[BY_UNKNOWN],
		 part_of(wait, (double)(until - from) / (double)(now - from)));
}

static void end_queueing(void *state, const struct cpu_switch *change)
{
	struct contention *c = state;
	struct wait *wait = change->next ? &c->queued[change->next->row] : NULL;

	if (!wait || !wait->ns)
		return;

	double throttled = MIN((double)change->next->throttled_ns / wait->ns, 1);

	add_wait(&c->by_obstacle[BY_QUOTA], part_of(*wait, throttled));
	charge_turns(c, change->cpu, part_of(*wait, 1 - throttled), change->time);
	*wait = (struct wait){ 0 };
}

/* A clause on how much of a CPU a thread got while it wanted one, if enough of it was seen. */
static const char *share_of_a_cpu(const struct trace *trace, double waited_ns)
{
	double running = (double)trace_running_ns(trace);
	bool is_one = trace->shows_program && trace->rows.elapsed->most_running == 1;

	if (trace_elapsed_in(trace, PART_UNKNOWN) > UNSEEN_SHARE * running)
		return "";
	return intern_format(", so %s got %.0f%% of a CPU", is_one ? "it" : "a busy thread",
			     100 * running / (running + waited_ns));
}

/* NULL unless most of them are known. */
static const char *name_thieves(const struct contention *c, const struct trace *trace)
{
	struct blame thieves = { 0 };

	if (c->by_obstacle[BY_OTHERS].elapsed <= c->by_obstacle[BY_UNKNOWN].elapsed)
		return NULL;
	thefts_blame(&c->thefts, trace, &thieves);
	blame_add(&thieves, intern("others that were not recorded"),
		  c->by_obstacle[BY_UNKNOWN].elapsed);
	return blame_take_text(&thieves);
}

static struct finding on_others(const struct contention *c, const struct trace *trace)
{
	struct wait wait = c->by_obstacle[BY_OTHERS];

	add_wait(&wait, c->by_obstacle[BY_UNKNOWN]);

	double cost = wait.elapsed;
	const char *lost = trace_part_of_run(trace, cost), *got = share_of_a_cpu(trace, wait.ns);
	const char *thieves = name_thieves(c, trace);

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
	unsigned cpus = trace->rows.elapsed->most_running;

	if (cpus > 1 &&
	    (double)trace_running_ns(trace) < BUSY_SHARE * cpus * (double)trace_elapsed_ns(trace))
		return trace_meets(trace, NEED_OTHER_PROCESSES)
			       ? "It did not keep all those CPUs busy: see \"What each CPU did\", and check how its threads are bound"
			       : "It did not keep all those CPUs busy: check how its threads are bound, and record with -a to see who else had them";
	if (cpus < trace->rows.cpus.n)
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
		FINDING_CPU_CONTENTION, c->by_obstacle[BY_OWN].elapsed,
		intern_format(
			"%s took turns on %u CPU%s, which cost %s: on average %.2f ran, and %.2f waited behind them",
			trace->shows_program ? "the program's own threads" : "the threads shown",
			cpus, plural(cpus),
			trace_part_of_run(trace, c->by_obstacle[BY_OWN].elapsed), running / all,
			c->by_obstacle[BY_OWN].ns / all),
		way_to_more_cpus(trace), .subject = OWNER_PROGRAM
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
		FINDING_CPU_QUOTA, c->by_obstacle[BY_QUOTA].elapsed,
		intern_format("its own CPU quota throttled %s for %s%s", trace_subject(trace),
			      trace_part_of_run(trace, c->by_obstacle[BY_QUOTA].elapsed), limit),
		"Raise the quota, which a container's CPU limit sets, or run fewer threads"
	};
}

static struct finding on_waking(const struct contention *c, const struct trace *trace)
{
	return (struct finding){
		FINDING_WAKEUP_LATENCY, c->by_obstacle[BY_WAKING].elapsed,
		intern_format(
			"threads that were ready to run waited for an idle CPU to take them for %s",
			trace_part_of_run(trace, c->by_obstacle[BY_WAKING].elapsed)),
		"\"What does a wake-up cost?\" has each wait. Hand work over less often, or keep the CPUs out of deep C-states"
	};
}

/* What crowding lost beyond what the processes took directly is theirs, not the threads' own. */
static void blame_crowding(struct contention *c)
{
	struct wait *own = &c->by_obstacle[BY_OWN], *others = &c->by_obstacle[BY_OTHERS];
	double moved = MIN(c->crowding.lost - others->elapsed, own->elapsed);

	if (moved <= 0)
		return;
	thefts_add_all(&c->thefts, &c->crowding.thefts, moved / c->crowding.lost);
	add_wait(others, part_of(*own, moved / own->elapsed));
	*own = part_of(*own, 1 - moved / own->elapsed);
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	struct contention *c = state;

	vec_each(thread, &trace->rows.threads) {
		if (!thread->of_program)
			continue;
		add_wait(&c->by_obstacle[BY_UNKNOWN], c->queued[thread->row]);
		add_wait(&c->by_obstacle[BY_UNKNOWN],
			 (struct wait){ (double)hidden_wait_ns(&thread->sleep),
					thread->share.hidden_wait });
	}
	crowding_forget(&c->crowding, trace->duration);
	blame_crowding(c);
	findings_add(&results->findings, on_others(c, trace));
	findings_add(&results->findings, on_own_threads(c, trace));
	findings_add(&results->findings, on_quota(c, trace));
	findings_add(&results->findings, on_waking(c, trace));
}

static void release(void *state)
{
	struct contention *c = state;

	free(c->by_cpu);
	free(c->queued);
	thefts_free(&c->thefts);
	crowding_free(&c->crowding);
}

const struct analysis analysis_contention = {
	.name = "contention",
	.gives = GIVES_FINDING,
	.state_size = sizeof(struct contention),
	.open = start,
	.on = {
		.time_spent = count_wait,
		.parts = BIT(PART_PREEMPTED) | BIT(PART_QUEUED),
		.preempted_time = count_theft,
		.thread_state_change = follow_state,
		.affinity_change = follow_affinity,
		.owner_change = keep_turn,
		.cpu_switch = end_queueing,
	},
	.finish = finish,
	.close = release,
};
