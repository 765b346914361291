#include "report/analysis/slow/paths.h"

#include "lib/symbols/names.h"
#include "report/analysis/analysis.h"
#include "report/analysis/code/call_tree.h"
#include "report/analysis/code/profile.h"

#define EXPLAINED 0.6 /* of the added time. It is over half, so that there is one such path. */
/* A part has a path if it grew by this much of the instance's excess. */
#define NOTABLE_DIVISOR 10
#define LEAST_SAMPLES 2.5 /* more than is typical: fewer come by chance */
#define ENDING_FRAMES 3
#define LISTED_FRAMES 32

/* The sum of the instances that were not slow. */
static const struct tree_builder *typical_tree(struct path_finder *finder,
					       const struct comparison *c)
{
	struct tree_builder *builder = map_ptr(&finder->by_region, (uintptr_t)c->region);
	struct map ledger = { 0 };

	if (builder)
		return builder;
	map_put_ptr(&finder->by_region, (uintptr_t)c->region, builder = NEW(struct tree_builder));
	*builder = tree_builder_new(finder->trace, finder->sample_ns);
	map_each(slot, region_ledger(c->region)) {
		u64 sum = comparison_typical_sum(c, slot->key);

		if (sum)
			map_put(&ledger, slot->key, sum);
	}
	tree_builder_add(builder, 0, &ledger);
	tree_builder_sum_up(builder);
	map_free(&ledger);
	return builder;
}

/* The innermost @count frames of a path, the outermost first. */
static const char *path_text(const struct call_tree *tree, u32 node, size_t count)
{
	const char *text = name_shortened(tree->nodes.at[node].name);

	while (--count && (node = tree->nodes.at[node].caller))
		text = intern_format("%s > %s", name_shortened(tree->nodes.at[node].name), text);
	return text;
}

/* Callers come first in a tree, so the last node that explains enough is the deepest. */
static struct grown_path find_path(const struct call_tree *own, const struct tree_builder *typical,
				   const struct comparison *c, enum wall_part part)
{
	u32 *twins = xcalloc(own->nodes.n, sizeof(*twins)), deepest = 0;
	double whole = 0, deepest_typical = 0;

	for (u32 i = 0; i < own->nodes.n; i++) {
		const struct call_node *node = &own->nodes.at[i];

		if (i && (!node->caller || twins[node->caller]))
			twins[i] = tree_builder_find(typical, twins[node->caller], node->name);

		double usual = !i || twins[i] ? (double)typical->tree.nodes.at[twins[i]].ns[part] /
							(double)c->n_typical
					      : 0;
		double growth = (double)node->ns[part] - usual;

		whole = i ? whole : growth;
		if (growth >= EXPLAINED * whole && node->kind == CALL_IN_PROGRAM) {
			deepest = i;
			deepest_typical = usual;
		}
	}
	free(twins);
	if (!deepest || whole * NOTABLE_DIVISOR < (double)c->excess)
		return (struct grown_path){ 0 };
	return (struct grown_path){ own->nodes.at[deepest].name,
				    path_text(own, deepest, LISTED_FRAMES),
				    path_text(own, deepest, ENDING_FRAMES),
				    own->nodes.at[deepest].ns[part], whole_ns(deepest_typical) };
}

void paths_find(struct path_finder *finder, struct comparison *c)
{
	const struct trace *trace = finder->trace;

	if (!trace->nodes_meeting[NEED_STACKS] || !trace->model->stacks || !finder->sample_ns ||
	    !c->n_typical || !c->excess)
		return;

	struct tree_builder own = tree_builder_new(trace, finder->sample_ns);

	tree_builder_add(&own, 0, &c->instance->ledger);
	tree_builder_sum_up(&own);
	for (enum wall_part part = 0; part < WALL_PARTS; part++)
		if (part != WALL_RUNNING ||
		    (double)c->totals[ITEM_SAMPLES] - c->typical[ITEM_SAMPLES] >= LEAST_SAMPLES)
			c->paths[part] = find_path(&own.tree, typical_tree(finder, c), c, part);
	tree_builder_free(&own);
}

void path_finder_free(struct path_finder *finder)
{
	map_each(slot, &finder->by_region)
		tree_builder_free(slot->ptr);
	map_free_all(&finder->by_region);
}

struct table *paths_add_table(struct tables *tables)
{
	struct table *table = tables_add(tables, (struct table){ "slowest_paths", QUESTION_SLOW,
								 "The call paths that took longer",
								 .shown = 3, .hides_rest = true });

	table_add_columns(table, { "instance", "#", UNIT_COUNT }, { "part", "Part", UNIT_TEXT },
			  { "function", NULL, UNIT_TEXT }, { "ns", "Time", UNIT_NS },
			  { "typical_ns", "Typical", UNIT_NS }, { "path", "Path", UNIT_TEXT });
	return table;
}

void paths_add_rows(struct table *table, u64 number, const struct comparison *c)
{
	static const char *const keys[WALL_PARTS] = { "running", "runnable", "blocked" };

	for (enum wall_part part = 0; part < WALL_PARTS; part++) {
		const struct grown_path *path = &c->paths[part];

		if (path->function)
			table_add(table, cell_whole(number), cell_text(keys[part]),
				  cell_text(path->function), cell_whole(path->ns),
				  cell_whole(path->typical_ns), cell_text(path->whole));
	}
}

const char *paths_blocking_site(const struct trace *trace, const struct comparison *c)
{
	struct map grown = { 0 };

	map_each(slot, &c->instance->ledger) {
		u64 typical =
			c->n_typical ? comparison_typical_sum(c, slot->key) / c->n_typical : 0;

		if (item_of(slot->key) == ITEM_BLOCKED_AT && slot->value > typical)
			map_put(&grown, who_of(slot->key), slot->value - typical);
	}

	const char *clause = site_clause(trace, " at ", &grown);

	map_free(&grown);
	return clause;
}
