/* The analyses' tables as --summary prints them. */
#pragma once

#include "report/analysis/table.h"

/*
 * Appends the heading, the findings, and the tables, grouped by question. Unless @in_full is set,
 * each table has only as many rows as it says.
 */
void tables_as_text(const struct tables *tables, bool in_full, buffer *out);
