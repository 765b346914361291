/* Call trees: the program's wall time by call path, for flame graphs. */
#include "report/analysis/code/call_tree.h"

#include "report/analysis/analysis.h"
#include "report/analysis/code/profile.h"

#define THREADS_WITH_TREES 16

struct tree_builder tree_builder_new(const struct trace *trace, double ns)
{
	struct tree_builder builder = { trace->model->stacks, ns ?: 1, .tree.is_timed = ns };

	vec_push(&builder.tree.nodes, (struct call_node){ intern("all") });
	return builder;
}

u32 tree_builder_find(const struct tree_builder *b, u32 caller, const char *name)
{
	return map_get(&b->children, key_pair(map_get(&b->name_ids, (uintptr_t)name), caller));
}

static u32 child(struct tree_builder *b, u32 caller, const char *name, enum call_kind kind)
{
	u32 node = tree_builder_find(b, caller, name);

	if (node)
		return node;
	if (!map_get(&b->name_ids, (uintptr_t)name))
		map_put(&b->name_ids, (uintptr_t)name, b->name_ids.n + 1);
	map_put(&b->children, key_pair(map_get(&b->name_ids, (uintptr_t)name), caller),
		b->tree.nodes.n);
	return vec_push(&b->tree.nodes, (struct call_node){ name, caller, kind });
}

static enum call_kind kind_of(const struct stack_frame *frame)
{
	if (frame->owner == OWNED_BY_PROGRAM)
		return CALL_IN_PROGRAM;
	if (frame->owner == OWNED_BY_NOBODY)
		return CALL_NO_FUNCTION;
	return frame->owner == OWNED_BY_KERNEL ? CALL_IN_KERNEL : CALL_IN_LIBRARY;
}

static u32 node_of(struct tree_builder *b, u32 root, u32 stack)
{
	VEC(u32) new = { 0 };

	for (; stack && !map_get(&b->by_stack, key_pair(root, stack));
	     stack = stack_caller(b->stacks, stack))
		vec_push(&new, stack);

	u32 node = stack ? map_get(&b->by_stack, key_pair(root, stack)) : root;

	while (new.n) {
		const struct stack_frame *frame = stack_frame(b->stacks, new.at[--new.n]);

		node = child(b, node, function_label(b->stacks, frame->function), kind_of(frame));
		map_put(&b->by_stack, key_pair(root, new.at[new.n]), node);
	}
	vec_free(&new);
	return node;
}

/* A thread may have left its CPU before the recording began, or in one without such stacks. */
static void add_without_stack(struct tree_builder *b, u32 root, const struct map *ledger)
{
	u64 totals[ITEMS];

	ledger_totals(ledger, totals);

	u64 off = totals[PART_BLOCKED] + totals[PART_PREEMPTED] + totals[PART_QUEUED];
	u64 rest = off - MIN(off, totals[ITEM_BLOCKED_AT] + totals[ITEM_QUEUED_AT]);
	u64 blocked = totals[PART_BLOCKED] - MIN(totals[PART_BLOCKED], totals[ITEM_BLOCKED_AT]);

	if (!rest || !b->tree.is_timed)
		return;

	u32 node = child(b, root, intern("[no stack]"), CALL_NO_FUNCTION);

	b->tree.nodes.at[node].ns[WALL_BLOCKED] += MIN(blocked, rest);
	b->tree.nodes.at[node].ns[WALL_QUEUED] += rest - MIN(blocked, rest);
}

void tree_builder_add(struct tree_builder *b, u32 root, const struct map *ledger)
{
	map_each(slot, ledger) {
		enum wall_part part = item_of(slot->key) - ITEM_SAMPLED_AT;

		if (item_of(slot->key) < ITEM_SAMPLED_AT || part >= WALL_PARTS)
			continue;

		u32 node = node_of(b, root, who_of(slot->key));

		b->tree.nodes.at[node].ns[part] +=
			part == WALL_RUNNING ? whole_ns((double)slot->value * b->sample_ns)
					     : slot->value;
	}
	add_without_stack(b, root, ledger);
}

void tree_builder_sum_up(struct tree_builder *b)
{
	for (struct call_node *node = vec_last(&b->tree.nodes); node > b->tree.nodes.at; node--)
		for (enum wall_part part = 0; part < WALL_PARTS; part++)
			b->tree.nodes.at[node->caller].ns[part] += node->ns[part];
}

void tree_builder_free(struct tree_builder *b)
{
	vec_free(&b->tree.nodes);
	map_free(&b->name_ids);
	map_free(&b->children);
	map_free(&b->by_stack);
}

static struct call_tree take_tree(struct tree_builder *b, const char *title, size_t instance)
{
	struct call_tree tree = b->tree;

	tree.title = intern(title);
	tree.instance = instance;
	b->tree = (struct call_tree){ 0 };
	tree_builder_free(b);
	return tree;
}

void call_tree_add(struct tables *tables, const struct trace *trace, double ns, const char *title,
		   size_t instance, const struct map *ledger)
{
	if (!(trace->request.wants & GIVES_PART_TREES) || !trace->model->stacks)
		return;

	struct tree_builder builder = tree_builder_new(trace, ns);

	tree_builder_add(&builder, 0, ledger);
	vec_push(&tables->part_trees, take_tree(&builder, title, instance));
}

static int by_running_time(const void *pa, const void *pb)
{
	const struct tracked_thread *a = *(void *const *)pa, *b = *(void *const *)pb;

	return COMPARE(b->in_state[STATE_RUNNING], a->in_state[STATE_RUNNING])
		       ?: COMPARE(a->row, b->row);
}

/* A fiber's time is its host's too, and no fiber's row is of the program. */
static void finish(void *state, const struct trace *trace, struct results *results)
{
	double ns = sample_ns(trace);
	struct tree_builder builder = tree_builder_new(trace, ns);
	VEC(const struct tracked_thread *) threads = { 0 };

	(void)state;
	vec_each(thread, &trace->rows.threads) {
		const char *name = thread->thread ? thread->thread->name : NULL;

		if (!thread->of_program || !trace->model->stacks)
			continue;
		tree_builder_add(&builder,
				 child(&builder, 0, intern(name ?: "thread"), CALL_NO_FUNCTION),
				 lifetime_ledger(thread));
		vec_push(&threads, thread);
	}
	results->tables->call_tree = take_tree(&builder, "The whole program", 0);
	vec_sort(&threads, by_running_time);
	for (size_t i = 0; threads.n > 1 && i < MIN(threads.n, THREADS_WITH_TREES); i++)
		call_tree_add(results->tables, trace, ns,
			      intern_format("Thread %s", trace_row_name(trace, threads.at[i]->row)),
			      0, lifetime_ledger(threads.at[i]));
	vec_free(&threads);
}

const struct analysis analysis_call_tree = {
	.name = "call tree",
	.gives = GIVES_CALL_TREE,
	.needs = NEED(SAMPLES) | NEED(SWITCH_STACKS),
	.finish = finish,
};
