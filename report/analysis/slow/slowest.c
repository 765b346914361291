#include "report/analysis/slow/slowest.h"

#include "report/analysis/code/call_tree.h"
#include "report/analysis/code/profile.h"
#include "report/analysis/path/chain.h"
#include "report/analysis/slow/causes.h"
#include "report/analysis/slow/ledger_columns.h"
#include "report/analysis/slow/paths.h"

#define LISTED 100 /* instances */
#define SHOWN 5 /* in the text */
#define EXPLAINED 3 /* part by part, in the text */
#define CHAINS 20 /* instances that are followed to other threads */
#define NOTABLE_NS 100000
#define FINDINGS 2

struct slow_tables {
	struct table *slowest, *parts, *shares, *paths;
};

static struct slow_tables add_tables(struct tables *tables)
{
	struct slow_tables t;

	t.slowest = tables_add(tables, (struct table){ "slowest", QUESTION_SLOW,
						       "The slowest instances", .shown = SHOWN });
	table_add_columns(t.slowest, { "instance", "#", UNIT_COUNT }, { "name", "Name", UNIT_TEXT },
			  { "source", "Source", UNIT_TEXT }, { "kind", NULL, UNIT_TEXT },
			  { "thread", "Thread", UNIT_TEXT }, { "begin_ns", "At", UNIT_NS },
			  { "duration_ns", "Took", UNIT_NS }, { "median_ns", "Median", UNIT_NS },
			  { "cause", NULL, UNIT_TEXT }, { "cause_who", NULL, UNIT_TEXT },
			  { "cause_ns", "More", UNIT_NS }, { "chain", NULL, UNIT_TEXT },
			  { "cause_text", "Because of", UNIT_TEXT });
	table_add_ledger_columns(t.slowest, false);
	table_add_columns(t.slowest, { "typical_page_faults", NULL, UNIT_NUMBER },
			  { "typical_mhz", NULL, UNIT_NUMBER });

	t.parts = tables_add(tables, (struct table){ "slowest_parts", QUESTION_SLOW,
						     "Where their time went", .hides_rest = true });
	table_add_columns(t.parts, { "instance", "#", UNIT_COUNT }, { "part", NULL, UNIT_TEXT },
			  { "title", "Part", UNIT_TEXT }, { "ns", "Time", UNIT_NS },
			  { "typical_ns", "Typical", UNIT_NS },
			  { "details", "Details", UNIT_TEXT });

	t.shares = tables_add(
		tables, (struct table){ "slowest_shares", QUESTION_SLOW, "Who had a hand in it" });
	table_add_columns(t.shares, { "instance", "#", UNIT_COUNT }, { "part", "Part", UNIT_TEXT },
			  { "who", "Who", UNIT_TEXT }, { "amount", "Amount", UNIT_COUNT },
			  { "typical", "Typical", UNIT_NUMBER });
	t.paths = paths_add_table(tables);
	return t;
}

static const char *name_of(const struct trace *trace, const struct comparison *c)
{
	return timeline_name(&trace->model->timeline, c->region->name);
}

static const char *source_of(const struct trace *trace, const struct comparison *c)
{
	return timeline_name(&trace->model->timeline, c->region->source);
}

static void add_instance(struct table *table, const struct trace *trace, u64 number,
			 const struct comparison *c, struct cause cause)
{
	struct interval span = c->instance->span;

	table_add(table, cell_whole(number), cell_text(name_of(trace, c)),
		  cell_text(source_of(trace, c)), cell_text(region_kind_name(c->region)),
		  cell_text(trace_row_name(trace, span.row)), cell_whole(span.begin),
		  cell_whole(interval_length(span)), cell_whole(c->median), cell_text(cause.key),
		  cell_text(cause.who), cell_whole_if(cause.key, cause.ns), cell_text(c->chain),
		  cell_text(cause.text));
	table_add_ledger(table, trace, &c->instance->ledger);
	table_add(table,
		  cell_ratio(c->typical[ITEM_FAULTS],
			     c->n_typical && trace_meets(trace, NEED_FAULTS)),
		  cell_ratio(c->typical[ITEM_MHZ_NS], c->typical[ITEM_CLOCKED_NS]));
}

static void add_parts(struct table *table, const struct trace *trace, u64 number,
		      const struct comparison *c)
{
	u64 left[PARTS];

	memcpy(left, c->totals, sizeof(left));
	for (enum item part; left[part = longest_part(left)]; left[part] = 0)
		table_add(table, cell_whole(number), cell_text(item_info(part).key),
			  cell_text(item_info(part).title), cell_whole(left[part]),
			  cell_whole_if(c->n_typical, whole_ns(c->typical[part])),
			  cell_text(details_of(trace, c, part)));
	if (number <= EXPLAINED)
		table->shown = table_rows(table);
}

static void add_shares(struct table *table, const struct trace *trace, u64 number,
		       const struct comparison *c)
{
	for (enum item item = 0; item < ITEMS; item++) {
		share_list list = comparison_shares(trace, c, item);

		vec_each(share, &list)
			table_add(table, cell_whole(number), cell_text(item_info(item).key),
				  cell_text(share->who), cell_whole(share->amount),
				  cell_ratio(share->typical, !!c->n_typical));
		vec_free(&list);
	}
}

/* An instance that may be listed. */
struct candidate {
	const struct region_stats *region;
	const struct slow_instance *instance;
	u64 median, excess;
};

/* A long wait is the effect of another thread's slowness, so waits are listed last. */
static int by_interest(const void *pa, const void *pb)
{
	const struct candidate *a = pa, *b = pb;

	if (!a->excess != !b->excess)
		return COMPARE(!a->excess, !b->excess);
	if (a->region->is_wait != b->region->is_wait)
		return COMPARE(a->region->is_wait, b->region->is_wait);
	if (a->excess != b->excess)
		return COMPARE(b->excess, a->excess);
	return COMPARE(a->instance->span.begin, b->instance->span.begin)
		       ?: COMPARE(a->instance->span.row, b->instance->span.row);
}

typedef VEC(struct comparison) comparison_list;

/* Picks from the slowest instance of each name, and any other that is above its median. */
static comparison_list rank_instances(const struct region_set *regions)
{
	VEC(struct candidate) all = { 0 };
	comparison_list list = { 0 };

	vec_each(region, &regions->all) {
		u64 median = sketch_quantile(&(*region)->durations, 50);

		vec_each(instance, &(*region)->slowest) {
			u64 length = interval_length(instance->span);

			if (length > median || instance == (*region)->slowest.at)
				vec_push(&all, (struct candidate){ *region, instance, median,
								   length - MIN(length, median) });
		}
	}
	vec_sort(&all, by_interest);
	for (size_t i = 0; i < MIN(all.n, LISTED); i++) {
		const struct candidate *c = &all.at[i];

		vec_push(&list,
			 (struct comparison){ c->region, c->instance, c->median, c->excess });
	}
	vec_free(&all);
	return list;
}

static void add_finding(struct findings *findings, const struct trace *trace,
			const struct comparison *c, struct cause cause)
{
	struct interval span = c->instance->span;
	const char *source = source_of(trace, c);
	const char *text =
		intern_format("\"%s\" took %s at %s, against a median of %s%s%s: %s",
			      name_of(trace, c), NS(interval_length(span)), NS(span.begin),
			      NS(c->median), source ? " for " : "", source ?: "", cause.text);

	findings_add(findings,
		     (struct finding){ FINDING_SLOW_INSTANCE, (double)c->excess, text,
				       cause.advice->next_step, cause.advice->explains, span });
}

static bool stands_out(const struct comparison *c)
{
	return c->excess >= MAX(c->median / 2, NOTABLE_NS) && !c->region->is_wait;
}

static bool overlap(const struct comparison *a, const struct comparison *b)
{
	return a->instance->span.begin < b->instance->span.end &&
	       b->instance->span.begin < a->instance->span.end;
}

static bool only_waited(const struct trace *trace, const struct comparison *c)
{
	return cause_of(trace, c).key == item_info(ITEM_WAITING).key;
}

/* An instance that waited gives way to one of that time that did not, and was nearly as slow. */
static const struct comparison *origin_of(const struct trace *trace, const comparison_list *ranked,
					  const struct comparison *c)
{
	if (!only_waited(trace, c))
		return c;
	vec_each(other, ranked)
		if (stands_out(other) && overlap(c, other) && other->excess > c->excess / 2 &&
		    !only_waited(trace, other))
			return other;
	return c;
}

/* One delay shows in the regions around it and on other threads too, and is told of once. */
static void add_findings(struct findings *findings, const struct trace *trace,
			 const comparison_list *ranked)
{
	const struct comparison *told[FINDINGS];
	size_t n_told = 0;

	vec_each(each, ranked) {
		bool is_new = n_told < FINDINGS && stands_out(each);

		for (size_t i = 0; i < n_told; i++)
			is_new &= each->region != told[i]->region && !overlap(each, told[i]);
		if (!is_new)
			continue;

		const struct comparison *c = told[n_told++] = origin_of(trace, ranked, each);

		add_finding(findings, trace, c, cause_of(trace, c));
	}
}

/* What made a wait long may have happened before the wait began. */
static const char *chain_of(const struct trace *trace, const struct comparison *c)
{
	const struct slow_instance *instance = c->instance;
	u64 since = c->region->is_wait ? instance->work_began : U64_MAX;

	return chain_tell(trace, &(struct chain){ instance->span, instance->bookmark,
						  MIN(since, instance->span.begin), c->excess });
}

void slowest_tabulate(const struct region_set *regions, const struct trace *trace,
		      struct results *results)
{
	struct slow_tables tables = add_tables(results->tables);
	comparison_list ranked = rank_instances(regions);
	struct path_finder finder = { trace, sample_ns(trace) };
	size_t n_chains = 0;

	for (size_t number = 1; number <= ranked.n; number++) {
		struct comparison *c = &ranked.at[number - 1];

		comparison_fill(c);
		paths_find(&finder, c);
		if (c->excess && n_chains < CHAINS && cause_is_elsewhere(trace, c)) {
			c->chain = chain_of(trace, c);
			n_chains++;
		}

		struct cause cause = c->excess ? cause_of(trace, c) : (struct cause){ 0 };

		vec_push(&results->tables->slowest, c->instance->span);
		add_instance(tables.slowest, trace, number, c, cause);
		add_parts(tables.parts, trace, number, c);
		add_shares(tables.shares, trace, number, c);
		paths_add_rows(tables.paths, number, c);
		call_tree_add(results->tables, trace, finder.sample_ns,
			      intern_format("Instance #%zu, of %s", number, name_of(trace, c)),
			      number, &c->instance->ledger);
	}
	add_findings(&results->findings, trace, &ranked);
	path_finder_free(&finder);
	vec_free(&ranked);
}
