/* A ledger as the columns of a table: its parts, its stalls, page faults and frequency. */
#pragma once

#include "report/analysis/analysis.h"

/* Unless @in_text is set, only the frequency's column is shown outside JSON. */
void table_add_ledger_columns(struct table *table, bool in_text);
/* Appends the cells for those columns. An amount that was not recorded is unknown, and not 0. */
void table_add_ledger(struct table *table, const struct trace *trace, const struct map *ledger);

/*
 * The same for the whole lives of threads, where the kernel's own count makes up for wake-ups that
 * were not seen. A further column says how much blocked time that count does not cover.
 */
void table_add_lifetime_ledger_columns(struct table *table);
void table_add_lifetime_ledger(struct table *table, const struct trace *trace,
			       const struct map *ledger);
