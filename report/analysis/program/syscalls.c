/* System calls: how often the program made each, and how long they took from entry to return. */
#include "report/analysis/analysis.h"
#include "report/analysis/spread.h"

struct call_stats {
	struct sketch durations;
	u64 blocked_ns, cpu_ns;
};

struct syscalls {
	VEC(struct call_stats) by_value;
	bool starts_midway; /* so the calls that are open at 0 began earlier */
};

static void start(void *state, const struct trace *trace)
{
	((struct syscalls *)state)->starts_midway = trace->model->selection->from;
}

static void count_call(void *state, const struct call *call)
{
	struct syscalls *syscalls = state;
	const struct tracked_thread *thread = call->thread;

	if (!thread->of_program || (!call->begin && syscalls->starts_midway))
		return;
	while (unlikely(syscalls->by_value.n <= thread->syscall))
		vec_push(&syscalls->by_value, (struct call_stats){ 0 });

	struct call_stats *stats = &syscalls->by_value.at[thread->syscall];

	sketch_add(&stats->durations, call->end - call->begin);
	stats->blocked_ns += thread->call.blocked_ns;
	stats->cpu_ns += thread->call.cpu_ns;
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct syscalls *syscalls = state;
	bool sees_switches = trace_meets(trace, NEED_SWITCHES);
	struct table *table = tables_add(
		results->tables, (struct table){ "syscalls", QUESTION_SLOW,
						 "System calls, summed over threads", .shown = 6 });

	table_add_columns(table, { "call", "Call", UNIT_TEXT });
	table_add_spread_columns(table);
	table_add_columns(table, { "blocked_ns", "Blocked", UNIT_NS },
			  { "cpu_ns", "On a CPU", UNIT_NS });
	vec_each(stats, &syscalls->by_value) {
		u64 value = stats - syscalls->by_value.at;

		if (!stats->durations.count)
			continue;
		table_add(table, cell_text(trace_label(trace, TYPE_SYSCALL, value)));
		table_add_spread(table, &stats->durations);
		table_add(table, cell_whole_if(sees_switches, stats->blocked_ns),
			  cell_whole_if(sees_switches, stats->cpu_ns));
	}
	table_sort(table, "total_ns");
}

static void release(void *state)
{
	struct syscalls *syscalls = state;

	vec_each(stats, &syscalls->by_value)
		sketch_free(&stats->durations);
	vec_free(&syscalls->by_value);
}

const struct analysis analysis_syscalls = {
	.name = "syscalls",
	.gives = GIVES_TABLES,
	.state_size = sizeof(struct syscalls),
	.open = start,
	.on = { .call_end = count_call },
	.finish = finish,
	.close = release,
};
