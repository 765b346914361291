/* Futexes: what the program's threads waited on, and whether they held each other up there. */
#include "report/analysis/analysis.h"
#include "report/analysis/code/profile.h"
#include "report/analysis/spread.h"

/* Times the sleeps that threads ended; a pool that only idles has more. */
#define TIMEOUTS_LIMIT 20

struct futex {
	const struct tracked_thread *first; /* to sleep on it, which tells the process */
	u32 name;
	struct sketch sleeps;
	struct interval longest;
	struct map ns_by_stack;
	struct map sleepers; /* by thread_id() */
	struct map unused_by_waker; /* the ns of CPUs left unused meanwhile, by the waker's
				       thread_id() */
	u64 unused_until_timeout; /* the same for sleeps that no thread was seen to end */
};

struct futexes {
	struct map by_key;
	VEC(struct futex *) all;
};

static void count_sleep(void *state, const struct sleep_end *sleep)
{
	struct futexes *futexes = state;
	const struct tracked_thread *thread = sleep->thread;

	if (!thread->call.futex || !thread->of_program || !thread->thread)
		return;

	/* A process's lane has the row of its first thread. */
	u64 key = key_pair(thread->thread->process->lane.row, thread->call.futex);
	struct futex *futex = map_ptr(&futexes->by_key, key);
	u64 unused = whole_ns(sleep->meanwhile.spare_each);

	if (!futex) {
		futex = NEW(struct futex);
		*futex = (struct futex){ thread, thread->call.futex };
		map_put_ptr(&futexes->by_key, key, futex);
		vec_push(&futexes->all, futex);
	}
	sketch_add(&futex->sleeps, sleep->end - sleep->begin);
	if (sleep->end - sleep->begin > interval_length(futex->longest))
		futex->longest = (struct interval){ sleep->begin, sleep->end, thread->row };
	if (thread->left_at && sleep->end > sleep->begin)
		map_add(&futex->ns_by_stack, thread->left_at, sleep->end - sleep->begin);
	map_put(&futex->sleepers, thread_id(thread->thread), true);
	/* Waiting at a marked barrier is imbalance, whatever the thread sleeps on. */
	if (!unused || thread->waiting)
		return;
	if (thread->waker & WHO_IS_THREAD)
		map_add(&futex->unused_by_waker, thread->waker & ~WHO_IS_THREAD, unused);
	else
		futex->unused_until_timeout += unused;
}

/* A lock's sleepers are woken by each other. Those of a queue of work, or of a join, are not. */
static double cost_of_turns(const struct futex *futex, const struct trace *trace)
{
	u64 by_any = 0, by_sleepers = 0, by_one = 0;

	map_each(slot, &futex->unused_by_waker) {
		by_any += slot->value;
		if (!map_get(&futex->sleepers, slot->key))
			continue;
		by_sleepers += slot->value;
		by_one = MAX(by_one, slot->value);
	}
	/* If it is nearly always the same thread that the others wait for, that one is to blame. */
	if (by_one >= by_sleepers - by_sleepers / 10)
		return 0;

	/* Sleeps that time out and begin again, as for Python's GIL, go as the others do. */
	double timeouts = (double)MIN(futex->unused_until_timeout, TIMEOUTS_LIMIT * by_any);

	return MIN((double)by_sleepers * (1 + timeouts / (double)by_any),
		   trace->rows.elapsed->totals.spare);
}

static const char *name_of(const struct trace *trace, const struct futex *futex)
{
	return timeline_name(&trace->model->timeline, futex->name);
}

static void add_finding(struct findings *findings, const struct trace *trace,
			const struct futexes *futexes)
{
	const struct futex *worst = NULL;
	double cost = 0;

	vec_each(futex, &futexes->all) {
		double its_cost = cost_of_turns(*futex, trace);

		if (its_cost > cost) {
			worst = *futex;
			cost = its_cost;
		}
	}
	if (!worst)
		return;

	const char *text = intern_format(
		"%zu threads of %s waited for each other on the futex %s%s, %s each, and the CPUs that this left unused cost %s",
		worst->sleepers.n, trace_command(worst->first->thread), name_of(trace, worst),
		site_clause(trace, " in ", &worst->ns_by_stack),
		NS(worst->sleeps.total / worst->sleepers.n), trace_part_of_run(trace, cost));

	findings_add(
		findings,
		(struct finding){
			FINDING_BLOCKED, cost, text,
			"If it is a lock, hold it for less time or split it; if it is a barrier, even out the work",
			BIT(FINDING_SERIAL), worst->longest });
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct futexes *futexes = state;
	struct table *table = tables_add(
		results->tables,
		(struct table){ "futexes", QUESTION_SLOW,
				"Futexes that threads slept on, summed over threads", .shown = 4 });

	table_add_columns(table, { "futex", "Variable or address", UNIT_TEXT },
			  { "command", "Command", UNIT_TEXT }, { "pid", "Pid", UNIT_COUNT },
			  { "threads", "Threads", UNIT_COUNT });
	table_add_spread_columns(table);
	vec_each(each, &futexes->all) {
		const struct thread *thread = (*each)->first->thread;

		table_add(table, cell_text(name_of(trace, *each)), cell_text(trace_command(thread)),
			  cell_whole_if(thread->process->pid > 0, thread->process->pid),
			  cell_whole((*each)->sleepers.n));
		table_add_spread(table, &(*each)->sleeps);
	}
	table_sort(table, "total_ns");
	add_finding(&results->findings, trace, futexes);
}

static void release(void *state)
{
	struct futexes *futexes = state;

	vec_each(futex, &futexes->all) {
		sketch_free(&(*futex)->sleeps);
		map_free(&(*futex)->sleepers);
		map_free(&(*futex)->ns_by_stack);
		map_free(&(*futex)->unused_by_waker);
	}
	map_free_all(&futexes->by_key);
	vec_free(&futexes->all);
}

const struct analysis analysis_futexes = {
	.name = "futexes",
	.gives = GIVES_TABLES | GIVES_FINDING,
	.state_size = sizeof(struct futexes),
	.on = { .sleep_end = count_sleep },
	.finish = finish,
	.close = release,
};
