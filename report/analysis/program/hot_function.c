/* The function in which working threads were sampled most, as a finding. */
#include "report/analysis/analysis.h"

struct samples {
	const struct trace *trace;
	VEC(double) by_value; /* each sample counts for its thread's share of that moment */
	double total;
};

static void start(void *state, const struct trace *trace)
{
	((struct samples *)state)->trace = trace;
}

static void count_sample(void *state, const struct row_value *sample)
{
	struct samples *samples = state;
	const struct tracked_thread *thread = trace_thread(samples->trace, sample->row);

	if (!thread || thread->share.activity != WORKS_RUNNING)
		return;
	while (samples->by_value.n <= sample->value)
		vec_push(&samples->by_value, 0);
	samples->by_value.at[sample->value] += thread->share.clock->rate;
	samples->total += thread->share.clock->rate;
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct samples *samples = state;
	const double *weights = samples->by_value.at;
	double running = 0, in_kernel = 0;
	size_t top = 0;

	for (size_t value = 1; value < samples->by_value.n; value++) {
		enum sample_kind kind = trace_value_kind(trace, TYPE_SAMPLE, value);

		in_kernel += kind == SAMPLE_KERNEL ? weights[value] : 0;
		if (kind == SAMPLE_NAMED && weights[value] > weights[top])
			top = value;
	}
	if (!top)
		return;
	/* Without privilege the kernel is not sampled, and the samples stand for own code alone. */
	for (enum item part = PART_OWN; part <= (in_kernel ? PART_SOFT_IRQ : PART_OWN); part++)
		running += trace_elapsed_in(trace, part);

	double cost = running * weights[top] / samples->total;

	findings_add(&results->findings,
		     (struct finding){ FINDING_FUNCTION, cost,
				       intern_format("by its samples, %s spent %s in %s",
						     trace_subject(trace),
						     trace_part_of_run(trace, cost),
						     trace_label(trace, TYPE_SAMPLE, top)),
				       "Make that code faster, or call it less" });
}

static void release(void *state)
{
	vec_free(&((struct samples *)state)->by_value);
}

const struct analysis analysis_hot_function = {
	.name = "hot function",
	.gives = GIVES_FINDING,
	.needs = NEED(SAMPLES),
	.state_size = sizeof(struct samples),
	.open = start,
	.on = { VALUES({ TYPE_SAMPLE, count_sample }) },
	.finish = finish,
	.close = release,
};
