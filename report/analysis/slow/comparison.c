#include "report/analysis/slow/comparison.h"

/* The slowest instance is not typical, and nor is any other kept one that is above the median. */
static size_t count_slow(const struct comparison *c)
{
	const struct slow_instance *slowest = c->region->slowest.at;
	size_t count = 1;

	while (count < c->region->slowest.n && interval_length(slowest[count].span) > c->median)
		count++;
	return count;
}

u64 comparison_typical_sum(const struct comparison *c, u64 key)
{
	u64 sum = map_get(region_ledger(c->region), key);

	for (size_t i = 0; i < c->region->durations.count - c->n_typical; i++)
		sum -= map_get(&c->region->slowest.at[i].ledger, key);
	return sum;
}

static double typical_amount(const struct comparison *c, u64 key)
{
	return c->n_typical ? (double)comparison_typical_sum(c, key) / (double)c->n_typical : 0;
}

void comparison_fill(struct comparison *c)
{
	c->n_typical = c->region->durations.count - count_slow(c);
	ledger_totals(&c->instance->ledger, c->totals);
	map_each(slot, region_ledger(c->region))
		c->typical[item_of(slot->key)] += typical_amount(c, slot->key);
}

static int by_excess(const void *pa, const void *pb)
{
	const struct share *a = pa, *b = pb;

	return COMPARE((double)b->amount - b->typical, (double)a->amount - a->typical)
		       ?: strcmp(a->who, b->who);
}

share_list comparison_shares(const struct trace *trace, const struct comparison *c, enum item item)
{
	share_list list = { 0 };

	map_each(slot, &c->instance->ledger) {
		const char *who =
			item_of(slot->key) == item ? trace_who_name(trace, slot->key) : NULL;

		if (who)
			vec_push(&list, (struct share){ who, slot->value,
							typical_amount(c, slot->key), slot->key });
	}
	vec_sort(&list, by_excess);
	return list;
}

const char *comparison_top_who(const struct trace *trace, const struct comparison *c,
			       enum item item)
{
	share_list list = comparison_shares(trace, c, item);
	u64 nobody = item_key(item, 0);
	double unnamed = (double)map_get(&c->instance->ledger, nobody) - typical_amount(c, nobody);
	const char *who = list.n && (double)list.at->amount - list.at->typical >= unnamed
				  ? list.at->who
				  : NULL;

	vec_free(&list);
	return who;
}
