/* The work that the kernel did for the program: findings on system calls and on page faults. */
#include "lib/sketch.h"
#include "report/analysis/analysis.h"
#include "report/analysis/blame.h"
#include "report/analysis/call_cost.h"
#include "report/analysis/code/profile.h"

#define SHORT_CALL_NS 10000 /* below this mean, it is the number of calls that matters */
#define FAULT_LIMIT_NS 10000 /* faults that lie further apart say nothing of what one takes */
#define FAULT_PERCENTILE 5
#define FAULT_SPREAD 4 /* no estimate is more than this many times the quickest fault */

struct kernel_work {
	u64 *last_fault; /* by row */
	struct sketch fault_gaps;
	size_t n_cpus;
	struct map in_calls; /* the periods of samples, by stack */
};

static void start(void *state, const struct trace *trace)
{
	struct kernel_work *work = state;

	work->last_fault = trace_array_by_row(trace, sizeof(*work->last_fault));
	work->n_cpus = trace->rows.cpus.n;
}

static void time_fault(void *state, const struct row_value *fault)
{
	struct kernel_work *work = state;
	u64 *last = &work->last_fault[fault->row];

	if (fault->row > work->n_cpus && *last && fault->time - *last < FAULT_LIMIT_NS)
		sketch_add(&work->fault_gaps, fault->time - *last);
	*last = fault->time;
}

static void count_sample(void *state, const struct sample *sample)
{
	if (sample->thread->of_program && sample->thread->syscall)
		map_add(&((struct kernel_work *)state)->in_calls, sample->stack, sample->period);
}

static void add_calls(struct findings *findings, const struct trace *trace, const char *site)
{
	struct call_cost cost = call_cost_estimate(trace);
	struct blame calls = { 0 };
	double in_calls = 0, in_own_code = 0, fixed = 0;
	u64 count = 0, cpu_ns = 0;

	vec_each(thread, &trace->rows.threads) {
		double weight = trace_weight(thread, PART_SYSCALL);

		if (!weight)
			continue;
		map_each(slot, lifetime_ledger(thread)) {
			if (item_of(slot->key) != PART_SYSCALL)
				continue;
			blame_add(&calls, trace_who_name(trace, slot->key),
				  weight * (double)slot->value);
			cpu_ns += slot->value;
		}
		count += thread->call.count;
		in_calls += thread->share.by_item[PART_SYSCALL];
		in_own_code += MIN(weight * (double)call_cost_in_own_code(cost, thread),
				   thread->share.by_item[PART_OWN]);
		fixed += weight * (double)(cost.in_call_ns * thread->call.count);
	}

	const char *names = blame_take_text(&calls), *aside = "";
	double all = in_calls + in_own_code;

	if (!names)
		return;
	fixed = MIN(fixed, in_calls) + in_own_code;
	if (fixed > all / 10)
		aside = intern_format(
			"; at least %s of that went to entering, leaving and tracing them",
			NS(whole_ns(fixed)));
	findings_add(
		findings,
		(struct finding){
			FINDING_SYSCALL, all,
			intern_format("%llu system call%s kept a CPU busy for %s: %s%s%s", count,
				      plural(count), trace_part_of_run(trace, all), names, site,
				      aside),
			cpu_ns < count * SHORT_CALL_NS
				? "Make fewer and larger calls. To time the program without their tracing, record --without syscalls"
				: "The table of system calls has their numbers and lengths" });
}

/* Nothing is recorded when a fault ends, but it has ended by the time that the next one comes. */
static void add_faults(struct findings *findings, const struct trace *trace,
		       const struct sketch *gaps)
{
	u64 each = MIN(sketch_quantile(gaps, FAULT_PERCENTILE), FAULT_SPREAD * gaps->least),
	    count = 0;
	double all = 0;

	vec_each(thread, &trace->rows.threads) {
		u64 faults = map_get(lifetime_ledger(thread), item_key(ITEM_FAULTS, 0));

		if (!thread->of_program)
			continue;
		count += faults;
		all += MIN(trace_weight(thread, PART_OWN) * (double)(faults * each),
			   thread->share.by_item[PART_OWN]);
	}
	findings_add(
		findings,
		(struct finding){
			FINDING_PAGE_FAULTS, all,
			intern_format(
				"%llu page faults took about %s, or more: the quick ones came %s apart",
				count, trace_part_of_run(trace, all), NS(each)),
			"Reuse memory instead of mapping it anew, or use huge pages. Tracing adds to each fault: --without memory leaves it out" });
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct kernel_work *work = state;

	add_calls(&results->findings, trace,
		  trace->nodes_meeting[NEED_STACKS] ? site_clause(trace, " from ", &work->in_calls)
						    : "");
	add_faults(&results->findings, trace, &work->fault_gaps);
}

static void release(void *state)
{
	struct kernel_work *work = state;

	sketch_free(&work->fault_gaps);
	map_free(&work->in_calls);
	free(work->last_fault);
}

const struct analysis analysis_kernel_work = {
	.name = "kernel work",
	.gives = GIVES_FINDING,
	.state_size = sizeof(struct kernel_work),
	.open = start,
	.on = { .sample = count_sample, VALUES({ TYPE_FAULT, time_fault }) },
	.finish = finish,
	.close = release,
};
