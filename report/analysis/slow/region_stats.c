#include "report/analysis/slow/region_stats.h"

static struct region_stats *stats_of(struct region_set *set, const struct instance *instance)
{
	const struct frame *frame = instance->frame;
	u64 key = key_pair(frame->source * INSTANCE_KINDS + instance->kind, frame->name);
	struct region_stats *region = map_ptr(&set->by_construct, key);

	if (unlikely(!region)) {
		region = NEW(struct region_stats);
		*region = (struct region_stats){ frame->name, frame->source, instance->kind,
						 frame->is_wait };
		map_put_ptr(&set->by_construct, key, region);
		vec_push(&set->all, region);
	}
	return region;
}

static void keep_if_slow(const struct trace *trace, struct region_stats *region,
			 struct interval span, const struct instance *instance)
{
	u64 length = interval_length(span);

	if (region->slowest.n < SLOWEST_KEPT)
		vec_push(&region->slowest, (struct slow_instance){ 0 });
	else if (likely(length <= interval_length(vec_last(&region->slowest)->span)))
		return;

	struct slow_instance *place = vec_last(&region->slowest),
			     kept = { span, chain_bookmark(trace, instance->thread),
				      instance->thread->work_began };

	map_free(&place->ledger);
	map_add_all(&kept.ledger, &instance->frame->ledger);
	for (; place > region->slowest.at && interval_length(place[-1].span) < length; place--)
		*place = place[-1];
	*place = kept;
}

u64 ledger_noise(const struct map *ledger)
{
	u64 ns = 0;

	map_each(slot, ledger)
		if (item_of(slot->key) >= PART_IRQ && item_of(slot->key) <= PART_QUEUED &&
		    slot->key != item_key(PART_PREEMPTED, OWNER_PROGRAM))
			ns += slot->value;
	return ns;
}

/* Noise is taken to fall evenly on an instance's waits and on its work. */
static void add_to_spread(struct spread_of_runs *spread, const struct map *ledger, u64 ns)
{
	u64 totals[ITEMS];

	ledger_totals(ledger, totals);

	double work = (double)(ns - MIN(ns, totals[ITEM_WAITING]));
	double quiet = work ? work * (1 - (double)ledger_noise(ledger) / (double)ns) : 0;

	batches_add(&spread->durations, (double)ns);
	batches_add(&spread->quiet, quiet);
	spread->quiet_ns += quiet;
}

static void add_to_sums(struct region_sums *sums, struct interval span, const struct map *ledger)
{
	map_add_all(&sums->ledger, ledger);
	if (!sums->repeats)
		return;
	add_to_spread(sums->repeats, ledger, interval_length(span));
	map_put(&sums->rows, span.row, true);
}

/* A program may make up a name for each instance, and so the sums begin only with the second. */
static struct region_sums *sums_of(const struct region_set *set, struct region_stats *region)
{
	if (unlikely(!region->sums)) {
		region->sums = NEW(struct region_sums);
		if (set->trace->request.wants & GIVES_TABLES)
			region->sums->repeats = NEW(struct spread_of_runs);
		add_to_sums(region->sums, region->slowest.at->span, &region->slowest.at->ledger);
	}
	return region->sums;
}

void region_set_add(struct region_set *set, const struct instance *instance)
{
	struct region_stats *region = stats_of(set, instance);
	struct interval span = { instance->frame->begin, instance->end, instance->thread->row };

	sketch_add(&region->durations, interval_length(span));
	region->self_ns += interval_length(span) - instance->frame->nested_ns;
	if (likely(region->slowest.n))
		add_to_sums(sums_of(set, region), span, &instance->frame->ledger);
	keep_if_slow(set->trace, region, span, instance);
}

struct spread_of_runs region_spread(const struct region_stats *region)
{
	struct spread_of_runs spread = { 0 };

	if (region->sums)
		return *region->sums->repeats;
	add_to_spread(&spread, region_ledger(region), region->durations.total);
	return spread;
}

size_t region_threads(const struct region_stats *region)
{
	return region->sums ? region->sums->rows.n : 1;
}

static void free_sums(struct region_sums *sums)
{
	map_free(&sums->ledger);
	map_free(&sums->rows);
	free(sums->repeats);
	free(sums);
}

void region_set_free(struct region_set *set)
{
	vec_each(each, &set->all) {
		struct region_stats *region = *each;

		vec_each(instance, &region->slowest)
			map_free(&instance->ledger);
		vec_free(&region->slowest);
		sketch_free(&region->durations);
		if (region->sums)
			free_sums(region->sums);
	}
	map_free_all(&set->by_construct);
	vec_free(&set->all);
}

const char *region_kind_name(const struct region_stats *region)
{
	if (region->is_wait)
		return "waiting";
	return region->kind == INSTANCE_TASK ? "task" : "region";
}
