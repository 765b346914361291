/* Regions and tasks: how long those of each construct took, and why the slowest were slow. */
#include "report/analysis/slow/ledger_columns.h"
#include "report/analysis/slow/slowest.h"
#include "report/analysis/spread.h"

static void count_instance(void *state, const struct instance *instance)
{
	region_set_add(state, instance);
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct region_set *regions = state;
	const struct timeline *timeline = &trace->model->timeline;
	struct table *table = tables_add(
		results->tables,
		(struct table){
			"regions", QUESTION_SLOW, "Regions and tasks", .shown = 12,
			.if_empty =
				"None ended. Mark the program with <ptmark.h>, or record it with --openmp." });

	table_add_columns(table, { "name", "Name", UNIT_TEXT }, { "source", "Source", UNIT_TEXT },
			  { "kind", "Kind", UNIT_TEXT });
	table_add_spread_columns(table);
	table_add_ledger_columns(table, false);
	vec_each(each, &regions->all) {
		const struct region_stats *region = *each;

		table_add(table, cell_text(timeline_name(timeline, region->name)),
			  cell_text(timeline_name(timeline, region->source)),
			  cell_text(region_kind_name(region)));
		table_add_spread(table, &region->durations);
		table_add_ledger(table, trace, &region->ledger);
	}
	table_sort(table, "total_ns");
	slowest_tabulate(regions, trace, results);
}

static void release(void *state)
{
	region_set_free(state);
}

const struct analysis analysis_regions = {
	.name = "regions",
	.gives = GIVES_TABLES | GIVES_FINDING | GIVES_SLOWEST,
	.state_size = sizeof(struct region_set),
	.on = { .instance_end = count_instance },
	.finish = finish,
	.close = release,
};
