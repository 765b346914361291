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

static bool is_known(const struct trace *trace, enum item item, u64 total)
{
	if (item == PART_UNKNOWN || (item < PARTS && total))
		return true;
	return trace_meets(trace, item_info(item).need);
}

void table_add_ledger(struct table *table, const struct trace *trace, const struct map *ledger)
{
	u64 totals[ITEMS];

	ledger_totals(ledger, totals);
	for (enum item item = 0; item < ITEMS; item++)
		if (item_info(item).column)
			table_add(table,
				  cell_whole_if(is_known(trace, item, totals[item]), totals[item]));
	table_add(table, cell_whole_if(trace_meets(trace, NEED_FAULTS), totals[ITEM_FAULTS]),
		  cell_ratio((double)totals[ITEM_MHZ_NS], (double)totals[ITEM_CLOCKED_NS]));
}
