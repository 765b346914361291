/* The analyses' tables as --summary=json prints them. */
#pragma once

#include "report/analysis/table.h"

/* Appends one object, which has an array of rows for each table. */
void tables_as_json(const struct tables *tables, buffer *out);
/* Appends a JSON value, which is null for a cell that is not known. */
void cell_as_json(buffer *out, struct cell cell, enum unit unit);
