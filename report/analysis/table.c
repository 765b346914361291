#include "report/analysis/table.h"

#include "lib/intern.h"

struct table *tables_add(struct tables *tables, struct table table)
{
	struct table *added = NEW(struct table);

	*added = table;
	vec_push(&tables->all, added);
	return added;
}

const struct table *tables_find(const struct tables *tables, const char *key)
{
	vec_each(table, &tables->all)
		if (streq((*table)->key, key))
			return *table;
	return NULL;
}

void tables_move_before(struct tables *tables, const char *key)
{
	struct table **last = vec_last(&tables->all), *moved = *last;

	vec_each(each, &tables->all) {
		if (!streq((*each)->key, key))
			continue;
		memmove(each + 1, each, (last - each) * sizeof(*each));
		*each = moved;
		return;
	}
}

void tables_free(struct tables *tables)
{
	vec_each(table, &tables->all) {
		vec_free(&(*table)->columns);
		vec_free(&(*table)->cells);
		free(*table);
	}
	vec_free(&tables->all);
	vec_free(&tables->slowest);
	vec_free(&tables->counted_rows);
	vec_free(&tables->examples);
	trail_free(tables->trail);
	vec_free(&tables->call_tree.nodes);
	vec_each(tree, &tables->part_trees)
		vec_free(&tree->nodes);
	vec_free(&tables->part_trees);
	vec_each(tree, &tables->change_trees)
		vec_free(&tree->nodes);
	vec_free(&tables->change_trees);
	*tables = (struct tables){ 0 };
}

void table_append_columns(struct table *table, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vec_push(&table->columns, columns[i]);
}

void table_append_cells(struct table *table, const struct cell *cells, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct cell cell = cells[i];

		/* The table may outlive the model that the text came from. */
		if (cell.known &&
		    table->columns.at[table->cells.n % table->columns.n].unit == UNIT_TEXT)
			cell.text = intern(cell.text);
		vec_push(&table->cells, cell);
	}
}

const struct cell *table_at(const struct table *table, size_t row, const char *key)
{
	size_t column = 0;

	while (!streq(table->columns.at[column].key, key))
		column++;
	return &table_row(table, row)[column];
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

static void swap_rows(struct table *table, size_t a, size_t b)
{
	struct cell *one = &table->cells.at[a * table->columns.n];
	struct cell *other = &table->cells.at[b * table->columns.n];

	for (size_t i = 0; i < table->columns.n; i++) {
		struct cell cell = one[i];

		one[i] = other[i];
		other[i] = cell;
	}
}

/* The rows move in place, along each cycle of the new order. */
void table_sort(struct table *table, const char *key)
{
	VEC(struct ranked) order = { 0 };

	for (size_t row = 0; row < table_rows(table); row++)
		vec_push(&order, (struct ranked){ table_at(table, row, key)->whole, row });
	vec_sort(&order, by_value);
	for (size_t first = 0; first < order.n; first++) {
		for (size_t to = first, from; (from = order.at[to].row) != to; to = from) {
			order.at[to].row = to;
			if (from != first)
				swap_rows(table, to, from);
		}
	}
	vec_free(&order);
}
