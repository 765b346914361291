#include "report/analysis/slow/ledger_columns.h"

void table_add_ledger_columns(struct table *table, bool in_text)
{
	for (enum item item = 0; item < ITEMS; item++) {
		struct item_info info = item_info(item);

		if (info.column)
			table_add_columns(table, { intern_format("%s_ns", info.key),
						   in_text ? info.column : NULL, UNIT_NS });
	}
	table_add_columns(table, { "page_faults", in_text ? "Faults" : NULL, UNIT_COUNT },
			  { "mhz", "MHz", UNIT_NUMBER });
}

void table_add_lifetime_ledger_columns(struct table *table)
{
	table_add_ledger_columns(table, true);
	table_add_columns(table, { "unsplit_ns", NULL, UNIT_NS });
}

/* A thread's own switches show that it was preempted, as long as it cannot come back unseen. */
static bool sees_preemption(const struct trace *trace)
{
	vec_each(node, &trace->model->nodes)
		if (!(*node)->coverage.sees_returns || (*node)->coverage.some_cpus_only)
			return false;
	return true;
}

static bool is_known(const struct trace *trace, enum item item, u64 total)
{
	if (item == PART_UNKNOWN || (item < PARTS && total))
		return true;
	if (item == PART_PREEMPTED)
		return sees_preemption(trace);
	return trace_meets(trace, item == PART_QUEUED ? NEED_OWN_WAKEUPS : item_info(item).need);
}

static void add_cells(struct table *table, const struct trace *trace, u64 totals[ITEMS],
		      bool is_split)
{
	/* What is known of the waits after sleeps would pass for all of them. */
	if (!is_split) {
		totals[PART_BLOCKED] += totals[PART_QUEUED];
		totals[PART_QUEUED] = 0;
	}
	for (enum item item = 0; item < ITEMS; item++)
		if (item_info(item).column)
			table_add(table, cell_whole_if((item != PART_QUEUED || is_split) &&
							       is_known(trace, item, totals[item]),
						       totals[item]));
	table_add(table, cell_whole_if(trace_meets(trace, NEED_FAULTS), totals[ITEM_FAULTS]),
		  cell_ratio((double)totals[ITEM_MHZ_NS], (double)totals[ITEM_CLOCKED_NS]));
}

void table_add_ledger(struct table *table, const struct trace *trace, const struct map *ledger)
{
	u64 totals[ITEMS];

	ledger_totals(ledger, totals);
	add_cells(table, trace, totals, !totals[ITEM_UNSPLIT] || trace_meets(trace, NEED_WAKEUPS));
}

void table_add_lifetime_ledger(struct table *table, const struct trace *trace,
			       const struct map *ledger)
{
	u64 totals[ITEMS];

	ledger_totals(ledger, totals);
	add_cells(table, trace, totals,
		  totals[ITEM_UNSPLIT] <= (totals[PART_BLOCKED] + totals[PART_QUEUED]) / 2 ||
			  trace_meets(trace, NEED_WAKEUPS));
	table_add(table, cell_whole(totals[ITEM_UNSPLIT]));
}
