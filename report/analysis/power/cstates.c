/* C-states: how long the CPUs slept in each, and what woke them. */
#include "lib/sketch.h"
#include "report/analysis/analysis.h"
#include "report/analysis/power/measures.h"

struct sleep {
	u64 cstate; /* 0 while the CPU is awake */
	u64 since; /* when it went into this C-state */
	u64 began; /* when it fell asleep, perhaps in another C-state */
};

struct cpu_sleep {
	struct sleep requested, entered;
	enum measure requests;
};

struct cstates {
	struct cpu_sleep *by_row;
	struct sketches sleeps;
};

/* Keys sort as the tables do: by the CPU's row (0 for all CPUs), by measure, and by value. */
static u64 key_of(u32 row, enum measure measure, u32 value)
{
	return key_pair(row * MEASURES + measure, value);
}

static u32 row_in(u64 key)
{
	return (key >> 32) / MEASURES;
}

static enum measure measure_in(u64 key)
{
	return (key >> 32) % MEASURES;
}

static void start(void *state, const struct trace *trace)
{
	struct cstates *cstates = state;

	cstates->by_row = trace_array_by_cpu(trace, sizeof(*cstates->by_row));
	vec_each(cpu, &trace->rows.cpus)
		cstates->by_row[cpu->row].requests = measure_of_requests(cpu->node);
}

static void change_cstate(struct cstates *cstates, struct sleep *sleep, enum measure measure,
			  const struct row_value *value)
{
	if (sleep->cstate)
		sketch_add(
			sketches_at(&cstates->sleeps, key_of(value->row, measure, sleep->cstate)),
			value->time - sleep->since);
	else
		sleep->began = value->time;
	sleep->cstate = known_cstate(value->value);
	sleep->since = value->time;
}

static void take_requested(void *state, const struct row_value *value)
{
	struct cstates *cstates = state;
	struct cpu_sleep *cpu = &cstates->by_row[value->row];

	change_cstate(cstates, &cpu->requested, cpu->requests, value);
}

static void take_entered(void *state, const struct row_value *value)
{
	struct cstates *cstates = state;

	change_cstate(cstates, &cstates->by_row[value->row].entered, ENTERED, value);
}

/* These points describe the sleep that ends with them. They come before the value that ends it. */
static void take_wakeup_point(void *state, const struct row_value *point)
{
	struct cstates *cstates = state;
	const struct sleep *sleep = &cstates->by_row[point->row].entered;
	enum measure measure = point->type == TYPE_CSTATE_DEEPEST ? DEEPEST : WAKE_REASON;

	sketch_add(sketches_at(&cstates->sleeps, key_of(point->row, measure, point->value)),
		   sleep->cstate ? point->time - sleep->began : 0);
}

static void fill_residency(struct table *table, const struct trace *trace,
			   const struct sketches *sleeps)
{
	table_add_columns(table, { "state", "C-state", UNIT_TEXT }, { "measure", "As", UNIT_TEXT },
			  { "count", "Count", UNIT_COUNT }, { "total_ns", "Time", UNIT_NS },
			  { "share", "Share", UNIT_SHARE }, { "source", "By", UNIT_TEXT });
	vec_each(each, &sleeps->all) {
		u64 key = (*each)->key;
		const struct sketch *sketch = &(*each)->sketch;
		const struct measure_info *measure = &measures[measure_in(key)];
		size_t cpus = row_in(key) ? 1 : trace->rows.cpus.n;

		if (measure_in(key) == WAKE_REASON)
			continue;
		if (row_in(key))
			table_add(table, cell_text(trace_cpu_name(trace, row_in(key))));
		table_add(table, cell_text(trace_label(trace, measure->type, (u32)key)),
			  cell_text(measure->name), cell_whole(sketch->count),
			  cell_whole(sketch->total),
			  cell_ratio((double)sketch->total, (double)trace->duration * (double)cpus),
			  cell_text(measure->source));
	}
}

static void tabulate_residency(struct tables *tables, const struct trace *trace,
			       const struct sketches *overall, const struct sketches *by_cpu)
{
	struct table *table = tables_add(
		tables,
		(struct table){
			"cstates", QUESTION_POWER, "Residency", .shown = 20,
			.if_empty = "No C-state was recorded: that takes -a, and cpuidle or PT." });

	fill_residency(table, trace, overall);
	table = tables_add(tables,
			   (struct table){ "cstates_by_cpu", QUESTION_POWER, "The same by CPU" });
	table_add_columns(table, { "cpu", "CPU", UNIT_TEXT });
	fill_residency(table, trace, by_cpu);
}

static void tabulate_reasons(struct tables *tables, const struct trace *trace,
			     const struct sketches *overall)
{
	struct table *table =
		tables_add(tables, (struct table){ "wake_reasons", QUESTION_POWER,
						   "What woke the CPUs", .shown = 6 });

	table_add_columns(table, { "reason", "Reason", UNIT_TEXT },
			  { "count", "Count", UNIT_COUNT }, { "source", "By", UNIT_TEXT });
	vec_each(each, &overall->all)
		if (measure_in((*each)->key) == WAKE_REASON)
			table_add(
				table,
				cell_text(trace_label(trace, TYPE_WAKE_REASON, (u32)(*each)->key)),
				cell_whole((*each)->sketch.count),
				cell_text(measures[WAKE_REASON].source));
	table_sort(table, "count");
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	struct cstates *cstates = state;
	struct sketches overall = { 0 };

	vec_each(cpu, &trace->rows.cpus) {
		const struct row_value awake = { .row = cpu->row, .time = trace->duration };

		take_requested(cstates, &awake);
		take_entered(cstates, &awake);
	}
	vec_each(each, &cstates->sleeps.all) {
		u64 key = (*each)->key;

		sketch_merge(sketches_at(&overall, key_of(0, measure_in(key), key)),
			     &(*each)->sketch);
	}
	sketches_sort(&cstates->sleeps);
	sketches_sort(&overall);
	tabulate_residency(results->tables, trace, &overall, &cstates->sleeps);
	tabulate_reasons(results->tables, trace, &overall);
	sketches_free(&overall);
}

static void release(void *state)
{
	struct cstates *cstates = state;

	sketches_free(&cstates->sleeps);
	free(cstates->by_row);
}

const struct analysis analysis_cstates = {
	.name = "cstates",
	.gives = GIVES_TABLES,
	.state_size = sizeof(struct cstates),
	.open = start,
	.on = {
		VALUES({ TYPE_CSTATE_REQUESTED, take_requested },
		       { TYPE_CSTATE_ENTERED, take_entered },
		       { TYPE_CSTATE_DEEPEST, take_wakeup_point },
		       { TYPE_WAKE_REASON, take_wakeup_point }),
	},
	.finish = finish,
	.close = release,
};
