/* The function in which working threads were sampled most, as a finding. */
#include "report/analysis/analysis.h"

#define LEAST_SAMPLES 10

struct samples {
	const struct trace *trace;
	VEC(double) by_value; /* each sample counts for its thread's share of that moment */
	double total;
	u64 count;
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
	samples->count++;
	samples->total += thread->share.clock->rate;
}

/* The elapsed time that a sample stands for, or 0 if that cannot be told. */
static double time_per_sample(const struct samples *samples, const struct trace *trace)
{
	u64 period = trace->model->nodes.at[0]->coverage.sample_period;
	double in_kernel = 0, running = 0;

	for (size_t value = 1; value < samples->by_value.n; value++)
		if (trace_value_kind(trace, TYPE_SAMPLE, value) == SAMPLE_KERNEL)
			in_kernel += samples->by_value.at[value];
	for (enum item part = PART_OWN; part <= (in_kernel ? PART_SOFT_IRQ : PART_OWN); part++)
		running += trace_elapsed_in(trace, part);
	if (in_kernel)
		return running / samples->total;
	/* Without privilege the kernel is not sampled, although its time passes for own code. */
	return MIN(running / samples->total, (double)period);
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct samples *samples = state;
	const double *weights = samples->by_value.at;
	size_t top = 0;

	for (size_t value = 1; value < samples->by_value.n; value++)
		if (trace_value_kind(trace, TYPE_SAMPLE, value) <= SAMPLE_OBJECT &&
		    weights[value] > weights[top])
			top = value;
	if (!top || samples->count < LEAST_SAMPLES)
		return;

	double cost = weights[top] * time_per_sample(samples, trace);
	bool has_symbol = trace_value_kind(trace, TYPE_SAMPLE, top) == SAMPLE_FUNCTION;
	const char *text = intern_format("by its samples, %s spent %s in %s%s",
					 trace_subject(trace), trace_part_of_run(trace, cost),
					 has_symbol ? "" : "code that has no symbols, in ",
					 trace_label(trace, TYPE_SAMPLE, top));

	findings_add(
		&results->findings,
		(struct finding){
			FINDING_FUNCTION, cost, text,
			has_symbol
				? "Make that function faster, or call it less"
				: "Unless that code is generated as the program runs, install its debug symbols and record again" });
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
