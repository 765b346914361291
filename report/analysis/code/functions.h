/* The table of functions, for parts of the program. */
#pragma once

#include "report/analysis/code/profile.h"
#include "report/analysis/table.h"

/* Adds the columns that follow those which say whose functions they are. */
void functions_add_columns(struct table *table);
/*
 * Adds a row for each function that matters in a ledger's samples. Each begins with the @n_whose
 * cells. @ns is from sample_ns().
 */
void functions_add_rows(struct table *table, const struct trace *trace, const struct map *ledger,
			double ns, const struct cell *whose, size_t n_whose);
