/*
 * Waiting: which threads the others waited for. The time that threads wait is shared out as blame
 * among the awaited threads, which are those that work meanwhile and that wait at other times.
 */
#include "report/analysis/analysis.h"

#define NOTABLE_SHARE 0.01 /* of the time that the program ran */

struct waiter {
	u64 since; /* its latest change */
	u64 waited;
	double blame;
	double blame_each_then; /* the value of blame_each at its latest change */
};

struct waiting {
	struct waiter *by_row;
	u64 since; /* the latest change of any thread */
	double blame_each; /* that a thread would have by now, had it always been awaited */
	u64 unblamed; /* the waiting, since a wait last began or ended, with no thread awaited */
};

static void start(void *state, const struct trace *trace)
{
	struct waiting *waiting = state;

	waiting->by_row = trace_array_by_row(trace, sizeof(*waiting->by_row));
}

static void share_blame(void *state, const struct wait_change *change)
{
	struct waiting *all = state;
	const struct tracked_thread *thread = change->thread;
	struct waiter *waiter = &all->by_row[thread->row];
	u64 elapsed = change->time - all->since;

	if (change->n_awaited)
		all->blame_each += (double)elapsed * change->n_waiting / change->n_awaited;
	else
		all->unblamed += elapsed * change->n_waiting;
	all->since = change->time;

	/* Only when a thread first waits does it show that the others were waiting for it. */
	if (change->waits && !thread->has_waited)
		waiter->blame += (double)all->unblamed;
	if (change->waits != !!thread->waiting)
		all->unblamed = 0;
	if (thread->awaited)
		waiter->blame += all->blame_each - waiter->blame_each_then;
	if (thread->waiting)
		waiter->waited += change->time - waiter->since;
	waiter->blame_each_then = all->blame_each;
	waiter->since = change->time;
}

struct stragglers {
	size_t count;
	u64 blame; /* of them all */
	u64 lead; /* the gap in blame below the last of them, times their count */
};

/* The stragglers are the threads above the widest gap in the upper half of the sorted table. */
static struct stragglers find_stragglers(const struct table *table)
{
	struct stragglers found = { 0 };
	u64 total = 0, widest = 0;

	for (size_t count = 1; count <= table_rows(table) / 2; count++) {
		u64 last = table_at(table, count - 1, "held_up_ns")->whole;
		u64 gap = last - table_at(table, count, "held_up_ns")->whole;

		total += last;
		if (gap > widest) {
			widest = gap;
			found = (struct stragglers){ count, total, count * gap };
		}
	}
	return found;
}

static void add_finding(struct findings *findings, const struct trace *trace,
			const struct table *table)
{
	struct stragglers late = find_stragglers(table);

	if (!late.count)
		return;

	const char *more = late.count > 1 ? intern_format(" and %zu more", late.count - 1) : "";
	const char *text = intern_format("the others waited %s for %s%s", NS(late.blame),
					 table_at(table, 0, "thread")->text, more);
	bool minor = (double)late.lead <= NOTABLE_SHARE * (double)trace_running_ns(trace);

	findings_add(findings, (struct finding){ FINDING_IMBALANCE, late.lead, text, minor });
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct waiting *waiting = state;
	struct table *table = tables_add(results->tables,
					 (struct table){ "waiting", QUESTION_NOISE,
							 "Who the others waited for", .shown = 4 });

	table_add_columns(table, { "thread", "Thread", UNIT_TEXT },
			  { "held_up_ns", "Others waited for it", UNIT_NS },
			  { "waited_ns", "It waited", UNIT_NS },
			  { "waited_share", "Of its time", UNIT_SHARE });
	vec_each(thread, &trace->rows.threads) {
		const struct waiter *waiter = &waiting->by_row[thread->row];
		u64 alive = trace->duration - thread->in_state[STATE_NOT_ALIVE];

		if (thread->has_waited)
			table_add(table, cell_text(trace_row_name(trace, thread->row)),
				  cell_whole((u64)(waiter->blame + 0.5)),
				  cell_whole(waiter->waited),
				  cell_ratio((double)waiter->waited, (double)alive));
	}
	table_sort(table, "held_up_ns");
	add_finding(&results->findings, trace, table);
}

static void release(void *state)
{
	struct waiting *waiting = state;

	free(waiting->by_row);
}

const struct analysis analysis_waiting = {
	.name = "waiting",
	.gives = GIVES_TABLES | GIVES_FINDING,
	.state_size = sizeof(struct waiting),
	.open = start,
	.on = { .wait_change = share_blame },
	.finish = finish,
	.close = release,
};
