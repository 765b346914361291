/* What the analyses return. Outputs show any table from what it says of itself. */
#pragma once

#include "model/timeline/trail.h"

#define QUESTION_CHANGES "What changed?"
#define WHO_OWN_THREADS "the program's other threads" /* as a preemptor */

enum unit {
	UNIT_TEXT,
	UNIT_COUNT,
	UNIT_NS,
	UNIT_NUMBER,
	UNIT_SHARE,
	UNIT_FLAG, /* true or false, as a whole number. Only JSON shows it, so it has no title */
};

struct column {
	const char *key; /* in JSON */
	const char *title; /* NULL keeps it out of the text and the page */
	enum unit unit;
	bool is_function; /* so a long name is shortened, except in JSON */
};

/* Packed, since the cells are most of what a large table takes. */
struct __attribute__((packed)) cell {
	bool known;
	union {
		const char *text; /* for UNIT_TEXT */
		u64 whole; /* for UNIT_COUNT and UNIT_NS */
		double number; /* for UNIT_NUMBER and UNIT_SHARE */
	};
};

/* Unknown if @text is NULL. */
static inline struct cell cell_text(const char *text)
{
	return (struct cell){ text, .text = text };
}

static inline struct cell cell_whole(u64 whole)
{
	return (struct cell){ true, .whole = whole };
}

static inline struct cell cell_whole_if(bool known, u64 whole)
{
	return (struct cell){ known, .whole = whole };
}

static inline u64 whole_ns(double ns)
{
	return ns > 0 ? (u64)(ns + 0.5) : 0;
}

/* Unknown if @bottom is 0. */
static inline struct cell cell_ratio(double top, double bottom)
{
	return (struct cell){ bottom != 0, .number = bottom != 0 ? top / bottom : 0 };
}

/* Its strings, and those of its columns, are constants or interned. */
struct table {
	const char *key; /* in JSON */
	const char *question; /* that it helps to answer */
	const char *title;
	size_t shown; /* how many rows the text has room for; 0 keeps the table out of the text */
	bool hides_rest; /* the text does not say that there are more rows */
	const char *if_empty; /* what to say in place of no rows; NULL leaves the table out then */
	const char *note; /* what a reader of its columns might not expect, or NULL */
	bool needs_note; /* so the text has the note too, and not only the page */
	VEC(struct column) columns;
	VEC(struct cell) cells; /* row by row */
};

/*
 * A table that grows with the trace, so that its rows wait on disk and are read one at a time. It
 * belongs to its analysis, and so lasts only until the outputs have finished.
 */
struct listing {
	struct table table; /* its cells are those of the row that was read last */
	void (*rewind)(struct listing *self);
	/* Returns 1 for a row, 0 after the last, or -1 after reporting an error. */
	int (*read)(struct listing *self);
	struct listing *next; /* it is whole only once this one has been read */
};

/* When an instance of a region or task was, since the start of the trace, and on which row. */
struct interval {
	u64 begin, end;
	u32 row;
};

static inline u64 interval_length(struct interval interval)
{
	return interval.end - interval.begin;
}

/* An interval with half its length before it and after it, as far as the trace goes. */
static inline struct interval interval_in_context(struct interval interval, u64 duration)
{
	u64 margin = interval_length(interval) / 2 + 1;

	return (struct interval){ interval.begin - MIN(margin, interval.begin),
				  MIN(interval.end + margin, duration), interval.row };
}

enum wall_part {
	WALL_RUNNING,
	WALL_QUEUED, /* waiting for a CPU, preempted or not */
	WALL_BLOCKED,
	WALL_PARTS
};

enum call_kind {
	CALL_NO_FUNCTION, /* a thread's name, or a mark like "[cut short]" */
	CALL_IN_PROGRAM,
	CALL_IN_LIBRARY,
	CALL_IN_KERNEL,
};

/* One call path. */
struct call_node {
	const char *name; /* interned */
	u32 caller; /* an earlier node */
	enum call_kind kind;
	u64 ns[WALL_PARTS]; /* without that of what it calls */
};

/* Wall time by call path. The first node is the root. */
struct call_tree {
	const char *title;
	size_t instance; /* its number in the table "slowest", or 0 */
	bool is_timed; /* if not, the amounts are cycles */
	VEC(struct call_node) nodes;
};

struct tables {
	VEC(struct table *) all;
	const char *program; /* NULL if none is known */
	const char *ending; /* how it ended, in words, or NULL */
	const char *finding; /* the text of the first row of the table "findings" */
	u64 origin, duration;
	VEC(struct interval) slowest; /* the instances in the table "slowest", in its order */
	VEC(struct interval) examples; /* of the findings, in their order; an end of 0 for none */
	struct call_tree call_tree; /* of the program, with a node for each name of threads */
	VEC(struct call_tree) part_trees;
	VEC(struct call_tree) change_trees; /* against a baseline */

	/* The time and the threads that the efficiency is about. Without one, there are no rows. */
	struct interval counted;
	VEC(u32) counted_rows;

	bool has_path;
	u64 path_ns; /* the length of the critical path */
	struct trail *trail; /* its pieces, or NULL */

	struct listing *listings; /* the first, or NULL */

	u64 n_matches; /* how many instances have the name that --region gives */
	struct interval match; /* the time that --region asks for; its end is 0 if there is none */
};

/* Adds a table, which has no columns yet. */
struct table *tables_add(struct tables *tables, struct table table);
/* The table named @key, or NULL. */
const struct table *tables_find(const struct tables *tables, const char *key);
/* Moves the latest table to just before the one named @key, if there is one. */
void tables_move_before(struct tables *tables, const char *key);
/* Leaves @tables empty. */
void tables_free(struct tables *tables);

/* Appends columns, before the first cell: table_add_columns(table, { "key", "Title", UNIT_NS }). */
#define table_add_columns(table, ...)                                       \
	table_append_columns(table, (const struct column[]){ __VA_ARGS__ }, \
			     COUNT(((const struct column[]){ __VA_ARGS__ })))
void table_append_columns(struct table *table, const struct column *columns, size_t count);

/* Appends cells, and interns their texts. A row may come in several calls. */
#define table_add(table, ...)                                           \
	table_append_cells(table, (const struct cell[]){ __VA_ARGS__ }, \
			   COUNT(((const struct cell[]){ __VA_ARGS__ })))
void table_append_cells(struct table *table, const struct cell *cells, size_t count);

/* Sorts the rows by a column of whole numbers, the largest first. Equal rows keep their order. */
void table_sort(struct table *table, const char *key);

static inline size_t table_rows(const struct table *table)
{
	return table->cells.n / table->columns.n;
}

/* The cells of a row, one for each column. */
static inline const struct cell *table_row(const struct table *table, size_t row)
{
	return &table->cells.at[row * table->columns.n];
}

/* A row's cell in the column named @key, which must exist. */
const struct cell *table_at(const struct table *table, size_t row, const char *key);
