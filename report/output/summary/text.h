/* The analyses' tables as --summary prints them. */
#pragma once

#include "report/analysis/table.h"

/* Appends the heading, the finding, and the first rows of each table, grouped by question. */
void tables_as_text(const struct tables *tables, buffer *out);
