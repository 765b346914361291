/* The summary's results: tables that are written as text or as JSON. */
#pragma once

#include "lib/mem.h"

enum unit {
	UNIT_TEXT,
	UNIT_COUNT,
	UNIT_NS,
	UNIT_NUMBER,
	UNIT_SHARE
};

struct column {
	const char *key;
	const char *title; /* NULL keeps it out of the text */
	enum unit unit;
};

struct cell {
	bool known;
	union {
		const char *text; /* a name */
		u64 whole;
		double number;
	};
};

static inline struct cell cell_text(const char *text)
{
	return (struct cell){ text, .text = text };
}

static inline struct cell cell_whole(u64 whole)
{
	return (struct cell){ true, .whole = whole };
}

static inline struct cell cell_ratio(double top, double bottom)
{
	return (struct cell){ bottom != 0, .number = bottom != 0 ? top / bottom : 0 };
}

struct table {
	const char *key;
	const char *question; /* that it helps to answer */
	const char *title;
	const struct column *columns;
	size_t width;
	size_t shown; /* how many rows the text has room for */
	bool hides_rest; /* without a word, since another table has told of them */
	const char *if_empty; /* why it may be, and what to record; NULL leaves it out then */
	VEC(struct cell) cells;
};

#define COLUMNS(list) .columns = (list), .width = COUNT(list)

struct tables {
	VEC(struct table *) all;
	const char *program; /* these may be NULL */
	const char *finding;
	u64 origin, duration;
};

struct table *tables_add(struct tables *tables, struct table table);
void tables_free(struct tables *tables);

/* Appends cells. A row may come in several calls. */
#define table_add(table, ...)                                        \
	table_add_cells(table, (const struct cell[]){ __VA_ARGS__ }, \
			COUNT(((const struct cell[]){ __VA_ARGS__ })))
void table_add_cells(struct table *table, const struct cell *cells, size_t count);

/* Puts the rows with the most in a column of whole numbers first, and otherwise keeps their order.
 */
void table_sort(struct table *table, const char *key);

static inline size_t table_rows(const struct table *table)
{
	return table->cells.n / table->width;
}

/* The cell in the column named @key. */
const struct cell *table_at(const struct table *table, size_t row, const char *key);

void tables_as_text(const struct tables *tables, buffer *out);
void tables_as_json(const struct tables *tables, buffer *out);
void cell_as_json(buffer *out, struct cell cell, enum unit unit);
