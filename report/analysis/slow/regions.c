/* Regions and tasks: how long those of each construct took, and why the slowest were slow. */
#include "report/analysis/code/call_tree.h"
#include "report/analysis/code/functions.h"
#include "report/analysis/slow/ledger_columns.h"
#include "report/analysis/slow/slowest.h"
#include "report/analysis/spread.h"

#define REGIONS_WITH_TREES 32

static void start(void *state, const struct trace *trace)
{
	((struct region_set *)state)->trace = trace;
}

static void count_instance(void *state, const struct instance *instance)
{
	region_set_add(state, instance);
}

static bool any_has_nested(const struct region_set *regions)
{
	vec_each(region, &regions->all)
		if ((*region)->self_ns != (*region)->durations.total)
			return true;
	return false;
}

/* These are the columns of a spread, with the self time next to the total. */
static void add_time_columns(struct table *table, const struct region_set *regions)
{
	table_add_columns(table, { "count", "Count", UNIT_COUNT }, { "total_ns", "Total", UNIT_NS },
			  { "self_ns", any_has_nested(regions) ? "Self" : NULL, UNIT_NS },
			  { "median_ns", "Median", UNIT_NS }, { "p99_ns", "p99", UNIT_NS },
			  { "max_ns", "Max", UNIT_NS });
}

static void add_times(struct table *table, const struct region_stats *region)
{
	const struct sketch *durations = &region->durations;

	table_add(table, cell_whole(durations->count), cell_whole(durations->total),
		  cell_whole(region->self_ns), cell_whole(sketch_quantile(durations, 50)),
		  cell_whole(sketch_quantile(durations, 99)), cell_whole(durations->most));
}

static void add_comparison_columns(struct table *table)
{
	table_add_columns(table, { "threads", NULL, UNIT_COUNT }, { "error_ns", NULL, UNIT_NS },
			  { "noise_ns", NULL, UNIT_NS }, { "top_thief", NULL, UNIT_TEXT },
			  { "top_thief_ns", NULL, UNIT_NS }, { "waiting_ns", NULL, UNIT_NS },
			  { "quiet_ns", NULL, UNIT_NS }, { "quiet_error_ns", NULL, UNIT_NS },
			  { "batches", NULL, UNIT_TEXT }, { "quiet_batches", NULL, UNIT_TEXT });
}

static void add_for_comparison(struct table *table, const struct trace *trace,
			       const struct region_stats *region)
{
	const struct spread_of_runs spread = region_spread(region);
	u64 thief = ledger_top_key(region_ledger(region), PART_PREEMPTED), totals[ITEMS];

	ledger_totals(region_ledger(region), totals);
	table_add(table, cell_whole(region_threads(region)), cell_error(&spread.durations),
		  cell_whole(ledger_noise(region_ledger(region))),
		  cell_text(who_of(thief) == OWNER_PROGRAM ? NULL : trace_who_name(trace, thief)),
		  cell_whole(who_of(thief) == OWNER_PROGRAM || !thief
				     ? 0
				     : map_get(region_ledger(region), thief)),
		  cell_whole(totals[ITEM_WAITING]), cell_whole(whole_ns(spread.quiet_ns)),
		  cell_error(&spread.quiet), cell_batches(&spread.durations),
		  cell_batches(&spread.quiet));
}

static int by_total(const void *pa, const void *pb)
{
	const struct region_stats *a = *(void *const *)pa, *b = *(void *const *)pb;

	return COMPARE(b->durations.total, a->durations.total) ?: COMPARE(a->name, b->name);
}

static void tabulate_functions(struct region_set *regions, const struct trace *trace,
			       struct tables *tables)
{
	const struct timeline *timeline = &trace->model->timeline;
	struct table *table = tables_add(
		tables,
		(struct table){ "region_functions", QUESTION_SLOW,
				"Functions in regions and tasks, with the regions inside them",
				.shown = 6 });
	double ns = sample_ns(trace);

	table_add_columns(table, { "name", "Name", UNIT_TEXT },
			  { "region_source", "At", UNIT_TEXT });
	functions_add_columns(table);
	vec_sort(&regions->all, by_total);
	for (size_t i = 0; i < regions->all.n; i++) {
		const struct region_stats *region = regions->all.at[i];
		const char *name = timeline_name(timeline, region->name);
		const char *source = timeline_name(timeline, region->source);
		const struct cell whose[] = { cell_text(name), cell_text(source) };

		functions_add_rows(table, trace, region_ledger(region), ns, whose, COUNT(whose));
		if (i < REGIONS_WITH_TREES)
			call_tree_add(tables, trace, ns,
				      intern_format("Every %s%s%s", name, source ? " of " : "",
						    source ?: ""),
				      0, region_ledger(region));
	}
	table_sort(table, "self_ns");
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct region_set *regions = state;
	bool is_read = trace->request.wants & GIVES_TABLES;
	const struct timeline *timeline = &trace->model->timeline;
	struct table *table = tables_add(
		results->tables,
		(struct table){
			"regions", QUESTION_SLOW, "Regions and tasks", .shown = 12,
			.if_empty =
				"None ended. Mark the program with <ptmark.h>, or record it with --openmp.",
			.note = "A time runs from the beginning to the end. So it includes what is nested inside, which Self leaves out, and the time for which a task was suspended." });

	table_add_columns(table, { "name", "Name", UNIT_TEXT }, { "source", "Source", UNIT_TEXT },
			  { "kind", "Kind", UNIT_TEXT });
	add_time_columns(table, regions);
	table_add_ledger_columns(table, false);
	if (is_read)
		add_comparison_columns(table);
	vec_each(each, &regions->all) {
		const struct region_stats *region = *each;

		/* The finding on waits needs their rows, even if nobody reads the table. */
		if (!is_read && !region->is_wait)
			continue;
		table_add(table, cell_text(timeline_name(timeline, region->name)),
			  cell_text(timeline_name(timeline, region->source)),
			  cell_text(region_kind_name(region)));
		add_times(table, region);
		table_add_ledger(table, trace, region_ledger(region));
		if (is_read)
			add_for_comparison(table, trace, region);
	}
	table_sort(table, "total_ns");
	slowest_tabulate(regions, trace, results);
	if (trace->model->stacks && is_read)
		tabulate_functions(state, trace, results->tables);
}

static void release(void *state)
{
	region_set_free(state);
}

const struct analysis analysis_regions = {
	.name = "regions",
	.gives = GIVES_TABLES | GIVES_FINDING | GIVES_SLOWEST,
	.state_size = sizeof(struct region_set),
	.open = start,
	.on = { .instance_end = count_instance },
	.finish = finish,
	.close = release,
};
