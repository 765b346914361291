/*
 * An entry is the link to the one before, a length, a link to sums, and a who. One that has sums
 * stands for a block. The sums are entries too, and lead to the turn before that block.
 */
#include "report/analysis/graph/preemptors.h"

#include "report/analysis/graph/entries.h"

#define BLOCK 4 /* turns, or smaller blocks */

static u64 add_entry(struct graph *g, u64 previous, u64 ns, u64 sums, u64 who)
{
	u64 place = scratch_next(g->preemptors.end);
	const u64 numbers[] = { entry_distance(place, previous), ns, entry_distance(place, sums),
				who };

	return scratch_add(&g->preemptors, numbers, COUNT(numbers));
}

static struct open_block *block_at(struct preemptors *p, size_t level)
{
	if (level == p->blocks.n)
		vec_push(&p->blocks, (struct open_block){ 0 });
	return &p->blocks.at[level];
}

static void close_block(struct graph *g, struct preemptors *p, size_t level)
{
	struct open_block *outer = block_at(p, level + 1), *block = block_at(p, level);
	u64 sums = block->before, ns = 0;

	map_each(slot, &block->ns_by_who) {
		sums = add_entry(g, sums, slot->value, 0, slot->key);
		ns += slot->value;
	}
	p->place = add_entry(g, p->place, ns, sums, 0);
	map_add_all(&outer->ns_by_who, &block->ns_by_who);
	map_clear(&block->ns_by_who);
}

void preemptors_add(struct graph *g, struct preemptors *p, u64 who, u64 ns)
{
	size_t closed = 0;

	p->place = add_entry(g, p->place, ns, 0, who);
	map_add(&block_at(p, 0)->ns_by_who, who, ns);
	for (u64 count = ++p->n_turns; count % BLOCK == 0; count /= BLOCK)
		close_block(g, p, closed++);
	while (closed--)
		p->blocks.at[closed].before = p->place;
}

void preemptors_free(struct preemptors *p)
{
	vec_each(block, &p->blocks)
		map_free(&block->ns_by_who);
	vec_free(&p->blocks);
}

struct preemptor_turn preemptors_read(struct graph *g, u64 *place, u64 unordered_ns)
{
	for (;;) {
		const u8 *at = scratch_at(&g->preemptors, *place, false);
		u64 previous = entry_link(&at, *place), ns = entry_number(&at);
		u64 sums = entry_link(&at, *place);

		g->log.error = g->log.error ?: g->preemptors.error;
		*place = sums && ns <= unordered_ns ? sums : previous;
		if (!sums)
			return (struct preemptor_turn){ entry_number(&at), ns };
	}
}
