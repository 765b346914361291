/* Builds trees of wall time by call path, from ledgers. It is for an analysis's finish step. */
#pragma once

#include "report/analysis/table.h"
#include "report/analysis/trace.h"

struct tree_builder {
	const struct stacks *stacks;
	double sample_ns;
	struct call_tree tree;
	struct map name_ids, children, by_stack;
};

/* @ns is from sample_ns(). */
struct tree_builder tree_builder_new(const struct trace *trace, double ns);
/* Adds a ledger's time below the node @root. */
void tree_builder_add(struct tree_builder *builder, u32 root, const struct map *ledger);
/* The node that @caller calls by the interned @name, or 0. */
u32 tree_builder_find(const struct tree_builder *builder, u32 caller, const char *name);
/* Makes each node's times include those of all that it calls. */
void tree_builder_sum_up(struct tree_builder *builder);
void tree_builder_free(struct tree_builder *builder);

/* Adds the tree of one ledger to the results, if the page wants it. @instance may be 0. */
void call_tree_add(struct tables *tables, const struct trace *trace, double ns, const char *title,
		   size_t instance, const struct map *ledger);
