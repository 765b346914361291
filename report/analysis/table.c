#include "report/analysis/table.h"

#include "lib/escape.h"
#include "lib/json.h"
#include "lib/intern.h"
#include "lib/sys.h"

#define SCHEMA_VERSION 1
#define GAP 2
#define TEXT_WIDTH_LIMIT 40 /* a longer cell pushes the rest of its own line along */

struct table *tables_add(struct tables *tables, struct table table)
{
	vec_push(&tables->all, NEW(struct table));
	**vec_last(&tables->all) = table;
	return *vec_last(&tables->all);
}

void tables_free(struct tables *tables)
{
	vec_each(table, &tables->all) {
		vec_free(&(*table)->cells);
		free(*table);
	}
	vec_free(&tables->all);
}

void table_add_cells(struct table *table, const struct cell *cells, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vec_push(&table->cells, cells[i]);
}

const struct cell *table_at(const struct table *table, size_t row, const char *key)
{
	size_t column = 0;

	while (!streq(table->columns[column].key, key))
		column++;
	return &table->cells.at[row * table->width + column];
}

struct ranked {
	u64 value;
	size_t row;
};

static int by_value(const void *pa, const void *pb)
{
	const struct ranked *a = pa, *b = pb;

	return COMPARE(b->value, a->value) ?: COMPARE(a->row, b->row);
}

void table_sort(struct table *table, const char *key)
{
	struct table sorted = { 0 };
	VEC(struct ranked) order = { 0 };

	for (size_t row = 0; row < table_rows(table); row++)
		vec_push(&order, (struct ranked){ table_at(table, row, key)->whole, row });
	vec_sort(&order, by_value);
	vec_each(each, &order)
		table_add_cells(&sorted, &table->cells.at[each->row * table->width], table->width);
	vec_free(&order);
	vec_free(&table->cells);
	memcpy(&table->cells, &sorted.cells, sizeof(sorted.cells));
}

static const char *text_of(struct cell cell, enum unit unit)
{
	buffer escaped = { 0 };

	if (!cell.known)
		return "-";
	if (unit == UNIT_NS)
		return cell.whole ? intern(amount_ns(cell.whole).text) : "0";
	if (unit == UNIT_COUNT)
		return intern_format("%llu", cell.whole);
	if (unit != UNIT_TEXT)
		return unit == UNIT_SHARE
			       ? intern_format("%.1f%%", 100 * cell.number)
			       : intern_format(cell.number < 100 ? "%.3g" : "%.0f", cell.number);
	buffer_add_name(&escaped, cell.text);

	const char *text = intern(buffer_text(&escaped));

	vec_free(&escaped);
	return text;
}

static size_t characters_in(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += ((u8)*text & 0xc0) != 0x80;
	return count;
}

/* 0 for a column that is left out, as is one with nothing in it. */
static size_t width_of(const struct table *table, size_t column, size_t rows)
{
	const struct column *c = &table->columns[column];
	size_t width = c->title ? strlen(c->title) : 0;
	bool empty = true;

	for (size_t row = 0; c->title && row < rows; row++) {
		struct cell cell = table->cells.at[row * table->width + column];

		empty &= !cell.known || !cell.whole;
		width = MAX(width, MIN(characters_in(text_of(cell, c->unit)), TEXT_WIDTH_LIMIT));
	}
	return empty ? 0 : width;
}

/* @cells is NULL for the titles. */
static void add_line(buffer *out, const struct table *table, const size_t *widths,
		     const struct cell *cells)
{
	int owed = 0;

	for (size_t i = 0; i < table->width; i++) {
		const struct column *column = &table->columns[i];

		if (!widths[i])
			continue;

		const char *text = cells ? text_of(cells[i], column->unit) : column->title;
		int padding = (int)(widths[i] - MIN(widths[i], characters_in(text)));

		buffer_printf(out, "%*s%s", owed + GAP + (column->unit == UNIT_TEXT ? 0 : padding),
			      "", text);
		owed = column->unit == UNIT_TEXT ? padding : 0;
	}
	buffer_printf(out, "\n");
}

static void add_table(buffer *out, const struct table *table)
{
	size_t rows = MIN(table_rows(table), table->shown);
	size_t *widths = xcalloc(table->width, sizeof(*widths));

	for (size_t i = 0; i < table->width; i++)
		widths[i] = width_of(table, i, rows);
	buffer_printf(out, "\n%s\n", table->title);
	add_line(out, table, widths, NULL);
	for (size_t row = 0; row < rows; row++)
		add_line(out, table, widths, &table->cells.at[row * table->width]);
	if (rows < table_rows(table) && !table->hides_rest)
		buffer_printf(out, "  and %zu more\n", table_rows(table) - rows);
	free(widths);
}

void tables_as_text(const struct tables *tables, buffer *out)
{
	const char *question = "";

	buffer_add_name(out, tables->program ?: "The recording");
	buffer_printf(out, ", %s\n", amount_ns(tables->duration).text);
	if (tables->finding) {
		buffer_add_name(out, tables->finding);
		buffer_printf(out, "\n");
	}
	vec_each(each, &tables->all) {
		const struct table *table = *each;

		if (!table->shown || (!table->cells.n && !table->if_empty))
			continue;
		if (!streq(question, table->question))
			buffer_printf(out, "\n== %s\n", question = table->question);
		if (table->cells.n)
			add_table(out, table);
		else
			buffer_printf(out, "\n%s\n  %s\n", table->title, table->if_empty);
	}
}

void cell_as_json(buffer *out, struct cell cell, enum unit unit)
{
	if (!cell.known)
		buffer_printf(out, "null");
	else if (unit == UNIT_TEXT)
		buffer_add_json(out, cell.text);
	else if (unit == UNIT_COUNT || unit == UNIT_NS)
		buffer_printf(out, "%llu", cell.whole);
	else
		buffer_printf(out, "%.10g", cell.number);
}

void tables_as_json(const struct tables *tables, buffer *out)
{
	buffer_printf(
		out,
		"{\n\"version\": %d,\n\"origin_ns\": %llu,\n\"duration_ns\": %llu,\n\"program\": ",
		SCHEMA_VERSION, tables->origin, tables->duration);
	cell_as_json(out, cell_text(tables->program), UNIT_TEXT);
	buffer_printf(out, ",\n\"finding\": ");
	cell_as_json(out, cell_text(tables->finding), UNIT_TEXT);
	vec_each(each, &tables->all) {
		const struct table *table = *each;

		buffer_printf(out, ",\n\"%s\": [", table->key);
		for (size_t i = 0; i < table->cells.n; i++) {
			const struct column *column = &table->columns[i % table->width];

			buffer_printf(out, "%s\"%s\": ",
				      !i			 ? "\n  {"
				      : column == table->columns ? "},\n  {"
								 : ", ",
				      column->key);
			cell_as_json(out, table->cells.at[i], column->unit);
		}
		buffer_printf(out, table->cells.n ? "}\n]" : "]");
	}
	buffer_printf(out, "\n}\n");
}
