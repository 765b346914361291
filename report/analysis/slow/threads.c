/* Threads: where the time of each one went, over its whole life. */
#include "report/analysis/slow/comparison.h"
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
			  { "tid", NULL, UNIT_COUNT });
	table_add_ledger_columns(table, true);
	table_add_columns(table, { "preempted_by", "Preempted by", UNIT_TEXT },
			  { "woken_by", NULL, UNIT_TEXT }, { "top_syscall", NULL, UNIT_TEXT },
			  { "top_function", "Top function", UNIT_TEXT });
	table_add_columns(table, { "running_ns", NULL, UNIT_NS }, { "runnable_ns", NULL, UNIT_NS },
			  { "sleeping_ns", NULL, UNIT_NS },
			  { "uninterruptible_ns", NULL, UNIT_NS });
	table_add_columns(table, { "wakeups", NULL, UNIT_COUNT },
			  { "wake_delay_ns", NULL, UNIT_NS },
			  { "max_wake_delay_ns", NULL, UNIT_NS });
}

static void add_thread(struct table *table, const struct trace *trace,
		       const struct tracked_thread *tracked, const struct wake_delays *delays)
{
	const struct map *ledger = lifetime_ledger(tracked);
	const struct thread *thread = tracked->thread;
	s32 pid = thread ? MAX(thread->process->pid, 0) : 0;

	table_add(table, cell_text(trace_row_name(trace, tracked->row)), cell_whole_if(pid, pid),
		  cell_whole_if(thread, thread ? thread->tid : 0));
	table_add_ledger(table, trace, ledger);
	table_add(table, cell_text(ledger_top_who(trace, ledger, PART_PREEMPTED)),
		  cell_text(ledger_top_who(trace, ledger, PART_BLOCKED)),
		  cell_text(ledger_top_who(trace, ledger, PART_SYSCALL)),
		  cell_text(ledger_top_who(trace, ledger, ITEM_SAMPLES)));
	table_add(table, cell_whole(tracked->in_state[STATE_RUNNING]),
		  cell_whole(tracked->in_state[STATE_RUNNABLE]),
		  cell_whole(tracked->in_state[STATE_BLOCKED]),
		  cell_whole(tracked->in_state[STATE_UNINTERRUPTIBLE]));
	table_add(table, cell_whole(delays->count), cell_whole(delays->total),
		  cell_whole(delays->longest));
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct threads *threads = state;
	struct table *table = tables_add(
		results->tables, (struct table){ "threads", QUESTION_SLOW, "Threads", .shown = 8 });

	add_columns(table);
	/* Extra rows, such as those of jobs and GPUs, never run, and so are left out. */
	vec_each(thread, &trace->rows.threads)
		if (thread->thread || thread->in_state[STATE_RUNNING])
			add_thread(table, trace, thread, &threads->by_row[thread->row]);
	table_sort(table, "running_ns");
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
