/* Serial time: a finding on the time in which a parallel program had work for only one thread. */
#include "report/analysis/analysis.h"
#include "report/analysis/blame.h"

#define PARALLEL_SHARE 0.05 /* of its time; below that, a program is not meant to be parallel */

static bool is_parallel(const struct trace *trace)
{
	const struct elapsed *e = trace->rows.elapsed;
	size_t in_team = 0;

	vec_each(thread, &trace->rows.threads)
		in_team += thread->of_program && thread->thread && thread->has_waited;
	return e->worked_several &&
	       (in_team > 1 ||
		(double)e->worked_several >= PARALLEL_SHARE * (double)e->totals.alive);
}

/* A thread with a tenth of the time is named. The rest go by their command, as under make. */
static const char *describe_soloists(const struct trace *trace)
{
	struct blame soloists = { 0 };

	vec_each(thread, &trace->rows.threads) {
		u64 ns = thread->share.solo_ns;

		if (ns && thread->thread && ns < trace->rows.elapsed->totals.solo / 10)
			blame_add(&soloists,
				  intern_format("threads of %s", trace_command(thread->thread)),
				  (double)ns);
		else if (ns)
			blame_add(&soloists, intern(trace_row_name(trace, thread->row)),
				  (double)ns);
	}
	return blame_take_text(&soloists);
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct elapsed *e = trace->rows.elapsed;

	(void)state;
	if (!trace->program || !e->totals.solo || !is_parallel(trace))
		return;

	double width = e->cpu_ns_of_several / (double)e->worked_several;
	const char *text = intern_format(
		"only one thread had work for %s, where at other times %.3g ran at once: %s",
		trace_part_of_run(trace, (double)e->totals.solo), width, describe_soloists(trace));

	findings_add(
		&results->findings,
		(struct finding){
			FINDING_SERIAL, (double)e->totals.solo * (1 - 1 / width), text,
			"Spread that work over the other threads. \"Where threads slept\" says what they waited for" });
}

const struct analysis analysis_serial = {
	.name = "serial",
	.gives = GIVES_FINDING,
	.finish = finish,
};
