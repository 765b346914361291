/* Serial time: a finding on the time in which a parallel program had work for only one thread. */
#include "lib/symbols/names.h"
#include "report/analysis/analysis.h"
#include "report/analysis/blame.h"
#include "report/analysis/code/profile.h"

#define PARALLEL_SHARE 0.05 /* of its time; below that, a program is not meant to be parallel */
#define WORKER_DIVISOR 10 /* a thread with this part of the running time is a worker */

/* What a thread mostly slept in while another ran alone, found by a majority vote. */
struct idler {
	u64 call;
	u32 futex, stack;
	u64 lead_ns; /* over everything else that it slept in */
};

struct serial {
	struct idler *by_row;
	const struct elapsed *elapsed;
	struct map alone; /* the periods of the samples of a thread that ran alone, by stack */
};

static void start(void *state, const struct trace *trace)
{
	struct serial *serial = state;

	serial->by_row = trace_array_by_row(trace, sizeof(*serial->by_row));
	serial->elapsed = trace->rows.elapsed;
}

static void count_sample(void *state, const struct sample *sample)
{
	struct serial *serial = state;
	const struct elapsed *e = serial->elapsed;

	if (sample->thread->share.activity == WORKS_RUNNING && !e->n_held &&
	    e->n[WORKS_RUNNING] + e->n[WORKS_RUNNABLE] == 1)
		map_add(&serial->alone, sample->stack, sample->period);
}

/* The site's function, since the lines of one function share its samples. */
static const char *describe_work(const struct serial *serial, const struct trace *trace)
{
	struct profile profile = { trace->model->stacks };
	const char *clause = "";

	map_each(slot, &serial->alone)
		profile_add(&profile, stack_site(profile.stacks, slot->key) ?: slot->key,
			    slot->value);
	profile_sort(&profile);
	if (profile.all && profile.functions.at->self >= profile.all / 3)
		clause = intern_format(
			", %.0f%% of it in %s",
			100 * (double)profile.functions.at->self / (double)profile.all,
			name_shortened(
				function_label(profile.stacks, profile.functions.at->function)));
	profile_free(&profile);
	return clause;
}

static void count_sleep(void *state, const struct sleep_end *sleep)
{
	const struct tracked_thread *thread = sleep->thread;
	struct idler *idler = &((struct serial *)state)->by_row[thread->row];
	u64 ns = sleep->meanwhile.solo;

	if (idler->call == thread->syscall && idler->futex == thread->call.futex)
		idler->lead_ns += ns;
	else if (idler->lead_ns >= ns)
		idler->lead_ns -= ns;
	else
		*idler = (struct idler){ thread->syscall, thread->call.futex, thread->left_at,
					 ns - idler->lead_ns };
}

/* A clause on the worker that slept longest in one place meanwhile, if it did so for long. */
static const char *describe_idler(const struct serial *serial, const struct trace *trace)
{
	const struct tracked_thread *top = NULL;
	u64 least_running = trace_running_ns(trace) / WORKER_DIVISOR;
	u64 longest = trace->rows.elapsed->totals.solo / 4;

	vec_each(thread, &trace->rows.threads) {
		const struct idler *idler = &serial->by_row[thread->row];

		if (thread->of_program && !thread->has_waited && idler->call &&
		    idler->lead_ns > longest && thread->in_state[STATE_RUNNING] >= least_running) {
			top = thread;
			longest = idler->lead_ns;
		}
	}
	if (!top)
		return "";

	const char *futex = timeline_name(&trace->model->timeline, serial->by_row[top->row].futex);

	return intern_format("; meanwhile %s slept in %s%s%s%s", trace_row_name(trace, top->row),
			     trace_label(trace, TYPE_SYSCALL, serial->by_row[top->row].call),
			     futex ? " on " : "", futex ?: "",
			     stack_clause(trace, " at ", serial->by_row[top->row].stack));
}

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

	if (!trace->shows_program || !e->totals.solo || !is_parallel(trace))
		return;

	const char *idler = describe_idler(state, trace);
	double width = e->cpu_ns_of_several / (double)e->worked_several;
	const char *text = intern_format(
		"only one thread had work for %s, where at other times %.3g ran at once: %s%s%s",
		trace_part_of_run(trace, (double)e->totals.solo), width, describe_soloists(trace),
		describe_work(state, trace), idler);

	findings_add(
		&results->findings,
		(struct finding){
			FINDING_SERIAL, (double)e->totals.solo * (1 - 1 / width), text,
			*idler ? "Speed up or split that work; if the others wait for a lock, hold it for less time"
			       : "Spread that work over the other threads" });
}

static void release(void *state)
{
	struct serial *serial = state;

	map_free(&serial->alone);
	free(serial->by_row);
}

const struct analysis analysis_serial = {
	.name = "serial",
	.gives = GIVES_FINDING,
	.state_size = sizeof(struct serial),
	.open = start,
	.on = { .sleep_end = count_sleep, .sample = count_sample },
	.finish = finish,
	.close = release,
};
