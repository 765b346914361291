/* Examples: for each kind of finding that adds up many delays, where the longest one was. */
#include "report/analysis/analysis.h"

struct open_wait {
	bool is_open;
	u64 since;
	double imbalance_then;
};

struct examples {
	const struct elapsed *elapsed;
	struct interval of[FINDING_KINDS];
	u64 weight[FINDING_KINDS];
	struct open_wait *waits; /* by row */
};

static void start(void *state, const struct trace *trace)
{
	struct examples *examples = state;

	examples->elapsed = trace->rows.elapsed;
	examples->waits = trace_array_by_row(trace, sizeof(*examples->waits));
}

static inline void offer(struct examples *examples, enum finding_kind kind, u64 weight,
			 struct interval interval)
{
	if (weight > examples->weight[kind]) {
		examples->weight[kind] = weight;
		examples->of[kind] = interval;
	}
}

static void take_state(void *state, const struct thread_state_change *change)
{
	const struct tracked_thread *thread = change->thread;
	struct interval wait = { thread->state_since, change->time, thread->row };

	if (thread->state != STATE_RUNNABLE || !thread->of_program)
		return;
	offer(state, FINDING_CPU_CONTENTION, interval_length(wait), wait);
	offer(state, FINDING_CPU_QUOTA, interval_length(wait), wait);
	if (!thread->preempted)
		offer(state, FINDING_WAKEUP_LATENCY, interval_length(wait), wait);
}

static void take_sleep(void *state, const struct sleep_end *sleep)
{
	if (sleep->has_stalled)
		offer(state, FINDING_BLOCKED, sleep->meanwhile.stalled,
		      (struct interval){ sleep->begin, sleep->end, sleep->thread->row });
}

static void take_call(void *state, const struct call *call)
{
	if (call->thread->of_program)
		offer(state, FINDING_SYSCALL, call->thread->call.cpu_ns,
		      (struct interval){ call->begin, call->end, call->thread->row });
}

static void take_wait(void *state, const struct wait_change *change)
{
	struct examples *examples = state;
	struct open_wait *wait = &examples->waits[change->thread->row];
	double imbalance = examples->elapsed->totals.imbalance;

	if (change->waits && !wait->is_open)
		*wait = (struct open_wait){ true, change->time, imbalance };
	if (change->waits || !wait->is_open)
		return;
	offer(examples, FINDING_IMBALANCE, whole_ns(imbalance - wait->imbalance_then),
	      (struct interval){ wait->since, change->time, change->thread->row });
	wait->is_open = false;
}

static void take_interrupt(void *state, const struct cpu_time *time)
{
	const struct tracked_thread *thread = time->cpu->current;

	if (thread && thread->of_program)
		offer(state, FINDING_INTERRUPTS, time->end - time->begin,
		      (struct interval){ time->begin, time->end, thread->row });
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct examples *examples = state;

	(void)trace;
	vec_each(finding, &results->findings.all)
		if (!finding->example.end)
			finding->example = examples->of[finding->kind == FINDING_SERIALISATION
								? FINDING_IMBALANCE
								: finding->kind];
}

static void release(void *state)
{
	free(((struct examples *)state)->waits);
}

const struct analysis analysis_examples = {
	.name = "examples",
	.gives = GIVES_FINDING,
	.state_size = sizeof(struct examples),
	.open = start,
	.on = {
		.thread_state_change = take_state,
		.sleep_end = take_sleep,
		.call_end = take_call,
		.wait_change = take_wait,
		.interrupt_time = take_interrupt,
	},
	.finish = finish,
	.close = release,
};
