/*
 * Waiting: which threads the others waited for. The time that threads wait is shared out as blame
 * among the awaited threads, which are those that work meanwhile and that wait at other times.
 */
#include "report/analysis/analysis.h"
#include "report/analysis/blame.h"

#define STRAGGLERS_NAMED 16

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

static const char *name_stragglers(const struct table *table, size_t count)
{
	buffer text = { 0 };

	for (size_t i = 0; i < MIN(count, STRAGGLERS_NAMED); i++)
		buffer_printf(&text, "%s%s", list_joint(i, MIN(count, STRAGGLERS_NAMED + 1)),
			      table_at(table, i, "thread")->text);
	if (count > STRAGGLERS_NAMED)
		buffer_printf(&text, " and the next %zu of \"Who the others waited for\"",
			      count - STRAGGLERS_NAMED);

	const char *names = intern(buffer_text(&text));

	vec_free(&text);
	return names;
}

static void add_imbalance(struct findings *findings, const struct trace *trace,
			  const struct table *table)
{
	struct stragglers late = find_stragglers(table);
	size_t team = table_rows(table), others = team - late.count;
	u64 blame = 0;

	for (size_t row = 0; row < team; row++)
		blame += table_at(table, row, "held_up_ns")->whole;
	if (team < 2 || !blame)
		return;

	/* Without switches, every thread of the team is taken to have had a CPU. */
	double cost = trace_meets(trace, NEED_SWITCHES) ? trace->rows.elapsed->totals.imbalance
							: (double)blame / (double)team;
	struct finding finding = { FINDING_IMBALANCE, cost };
	const char *lost = trace_part_of_run(trace, cost);

	if (late.lead > blame / 3) {
		finding.text = intern_format("uneven work cost %s: %s waited %s%s for %s", lost,
					     others > 1 ? intern_format("%zu threads", others)
							: table_at(table, team - 1, "thread")->text,
					     NS(late.blame / others), others > 1 ? " each" : "",
					     name_stragglers(table, late.count));
		finding.next_step = "Move work away from those that come last";
	} else {
		finding.text = intern_format(
			"uneven work cost %s: %zu threads waited %s each, not always for the same one",
			lost, team, NS(blame / team));
		finding.next_step = "Even out the work between two waits, or wait less often";
	}
	findings_add(findings, finding);
}

/* While all threads wait, as in MPI's transfers, none is to blame. */
static void add_communication(struct results *results, const struct trace *trace)
{
	const struct table *regions = tables_find(results->tables, "regions");
	double cost = trace_elapsed_in(trace, ITEM_WAITING);
	struct blame waits = { 0 };

	for (size_t row = 0; row < table_rows(regions); row++)
		if (streq(table_at(regions, row, "kind")->text, "waiting"))
			blame_add(&waits, table_at(regions, row, "name")->text,
				  (double)table_at(regions, row, "total_ns")->whole);

	const char *names = blame_take_text(&waits);

	findings_add(
		&results->findings,
		(struct finding){
			FINDING_WAITING, cost,
			intern_format("all busy threads were in waits at once for %s%s%s",
				      trace_part_of_run(trace, cost),
				      names ? "; the program's waits were in " : "", names ?: ""),
			"That is communication or the runtime's own time: send less, or synchronize less often" });
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct waiting *waiting = state;
	struct table *table = tables_add(
		results->tables,
		(struct table){ "waiting", QUESTION_NOISE,
				"Who the others waited for, summed over them", .shown = 4 });

	table_add_columns(table, { "thread", "Thread", UNIT_TEXT },
			  { "held_up_ns", "Others waited for it", UNIT_NS },
			  { "waited_ns", "It waited", UNIT_NS },
			  { "waited_share", "Of its time", UNIT_SHARE });
	vec_each(thread, &trace->rows.threads) {
		const struct waiter *waiter = &waiting->by_row[thread->row];
		u64 alive = trace->duration - thread->in_state[STATE_NOT_ALIVE];

		if (thread->has_waited)
			table_add(table, cell_text(trace_row_name(trace, thread->row)),
				  cell_whole(whole_ns(waiter->blame)), cell_whole(waiter->waited),
				  cell_ratio((double)waiter->waited, (double)alive));
	}
	table_sort(table, "held_up_ns");
	add_imbalance(&results->findings, trace, table);
	add_communication(results, trace);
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
