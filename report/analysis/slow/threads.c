/* Threads: where the time of each one went, over its whole life. */
#include "report/analysis/call_cost.h"
#include "report/analysis/slow/ledger_columns.h"

/* From being woken to running. */
struct wake_delays {
	u64 count, total, longest;
};

struct threads {
	struct wake_delays *by_row;
};

static void start(void *state, const struct trace *trace)
{
	struct threads *threads = state;

	threads->by_row = trace_array_by_row(trace, sizeof(*threads->by_row));
}

static void count_wakeup(void *state, const struct wakeup_end *wakeup)
{
	struct threads *threads = state;
	struct wake_delays *delays = &threads->by_row[wakeup->thread->row];
	u64 delay = wakeup->time - wakeup->woken_at;

	delays->count++;
	delays->total += delay;
	delays->longest = MAX(delays->longest, delay);
}

static void add_columns(struct table *table)
{
	table_add_columns(table, { "thread", "Thread", UNIT_TEXT }, { "pid", NULL, UNIT_COUNT },
			  { "tid", NULL, UNIT_COUNT }, { "rank", NULL, UNIT_COUNT },
			  { "node", NULL, UNIT_TEXT }, { "in_program", NULL, UNIT_COUNT });
	table_add_lifetime_ledger_columns(table);
	table_add_columns(table, { "call_cost_ns", NULL, UNIT_NS });
	table_add_columns(table, { "preempted_by", "Preempted by", UNIT_TEXT },
			  { "woken_by", NULL, UNIT_TEXT }, { "top_syscall", NULL, UNIT_TEXT },
			  { "top_function", "Top function", UNIT_TEXT, .is_function = true });
	table_add_columns(table, { "running_ns", NULL, UNIT_NS }, { "runnable_ns", NULL, UNIT_NS },
			  { "sleeping_ns", NULL, UNIT_NS },
			  { "uninterruptible_ns", NULL, UNIT_NS });
	table_add_columns(table, { "wakeups", NULL, UNIT_COUNT },
			  { "wake_delay_ns", NULL, UNIT_NS },
			  { "max_wake_delay_ns", NULL, UNIT_NS });
}

static struct cell top_who(const struct trace *trace, const struct map *ledger, enum item item)
{
	return cell_text(trace_who_name(trace, ledger_top_key(ledger, item)));
}

static void add_thread(struct table *table, const struct trace *trace, struct call_cost call_cost,
		       const struct tracked_thread *tracked, const struct wake_delays *delays)
{
	const struct map *ledger = lifetime_ledger(tracked);
	const struct thread *thread = tracked->thread;
	s32 pid = thread ? MAX(thread->process->pid, 0) : 0;
	s32 rank = thread ? thread->process->rank : NO_ID;
	bool saw_wakeups = trace_meets(trace, NEED_WAKEUPS) ||
			   (trace_meets(trace, NEED_OWN_WAKEUPS) && !tracked->sleep.unsplit_ns);

	table_add(table, cell_text(trace_row_name(trace, tracked->row)), cell_whole_if(pid, pid),
		  cell_whole_if(thread, thread ? thread->tid : 0), cell_whole_if(rank >= 0, rank),
		  cell_text(thread ? thread->process->node->name : NULL),
		  cell_whole(tracked->of_program || !thread));
	table_add_lifetime_ledger(table, trace, ledger);
	table_add(table, cell_whole_if(call_cost.in_own_code_ns,
				       call_cost_in_own_code(call_cost, tracked)));
	table_add(table, top_who(trace, ledger, PART_PREEMPTED),
		  top_who(trace, ledger, PART_BLOCKED), top_who(trace, ledger, PART_SYSCALL),
		  top_who(trace, ledger, ITEM_SAMPLES));
	table_add(table, cell_whole(tracked->in_state[STATE_RUNNING]),
		  cell_whole(tracked->in_state[STATE_RUNNABLE]),
		  cell_whole(tracked->in_state[STATE_BLOCKED]),
		  cell_whole(tracked->in_state[STATE_UNINTERRUPTIBLE]));
	table_add(table, cell_whole_if(saw_wakeups, delays->count),
		  cell_whole_if(saw_wakeups, delays->total),
		  cell_whole_if(saw_wakeups, delays->longest));
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct threads *threads = state;
	struct call_cost call_cost = call_cost_estimate(trace);
	struct table *table = tables_add(
		results->tables, (struct table){ "threads", QUESTION_SLOW, "Threads", .shown = 8 });

	add_columns(table);
	/* Extra rows, such as those of jobs and GPUs, never run, and so are left out. */
	vec_each(thread, &trace->rows.threads)
		if (thread->thread || thread->in_state[STATE_RUNNING])
			add_thread(table, trace, call_cost, thread, &threads->by_row[thread->row]);
	table_sort(table, "running_ns");
	table_sort(table, "in_program");
}

static void release(void *state)
{
	struct threads *threads = state;

	free(threads->by_row);
}

const struct analysis analysis_threads = {
	.name = "threads",
	.gives = GIVES_TABLES,
	.state_size = sizeof(struct threads),
	.open = start,
	.on = { .wakeup_end = count_wakeup },
	.finish = finish,
	.close = release,
};
