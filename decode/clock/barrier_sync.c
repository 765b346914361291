#include "decode/clock/barrier_sync.h"

#include "lib/diag.h"

#define FASTEST_DRIFT 1e-3

/* When a rank, or every rank of a node, was in a barrier, by the node's CLOCK_REALTIME. */
struct wait {
	const struct barrier *barrier;
	struct node *node;
	u64 from, to;
};

typedef VEC(struct wait) wait_list;

struct correction {
	struct curve curve;
	u64 bound, largest;
};

static u64 middle(u64 from, u64 to)
{
	return from + (to - from) / 2;
}

static u64 distance(u64 a, u64 b)
{
	return MAX(a, b) - MIN(a, b);
}

static u64 realtime_of(struct node *node, u64 raw)
{
	return curve_at(&node->alignment.common,
			clock_convert(&node->clock, HOST_RAW, node->clock.id, raw));
}

static int by_barrier_and_node(const void *pa, const void *pb)
{
	const struct wait *a = pa, *b = pb;
	int order = COMPARE(a->barrier->serial, b->barrier->serial);

	order = order ?: COMPARE(a->node->number, b->node->number);
	return order ?: COMPARE(a->barrier->rank, b->barrier->rank);
}

static wait_list list_waits(const struct model *model)
{
	wait_list waits = { 0 };

	vec_each(each, &model->nodes) {
		struct node *node = *each;

		if (node->alignment.method != ALIGN_REALTIME ||
		    !clock_is_tied(&node->clock, HOST_RAW))
			continue;
		vec_each(barrier, &node->clock.barriers)
			vec_push(&waits,
				 (struct wait){ barrier, node, realtime_of(node, barrier->before),
						realtime_of(node, barrier->after) });
	}
	vec_sort(&waits, by_barrier_and_node);
	return waits;
}

/*
 * Fills @nodes with the time that all ranks of each node were in one barrier. Returns false if the
 * @count waits cannot be of one barrier of one job.
 */
static bool intersect_by_node(const struct wait *waits, size_t count, wait_list *nodes)
{
	struct map ranks = { 0 };
	bool sound = true;

	nodes->n = 0;
	for (const struct wait *wait = waits; wait < waits + count; wait++) {
		if (!nodes->n || vec_last(nodes)->node != wait->node)
			vec_push(nodes, *wait);

		struct wait *all = vec_last(nodes);

		all->from = MAX(all->from, wait->from);
		all->to = MIN(all->to, wait->to);
		sound &= all->from <= all->to && !map_get(&ranks, wait->barrier->rank) &&
			 wait->barrier->job_size == waits->barrier->job_size;
		map_put(&ranks, wait->barrier->rank, true);
	}
	map_free(&ranks);
	return sound;
}

static bool holds(const struct wait *wait, u64 time)
{
	return wait->from <= time && time <= wait->to;
}

/*
 * Picks the instant at which all nodes were in the barrier. The median of all beginnings and ends
 * lies in every wait if any time does, and otherwise in most of them.
 */
static u64 instant_of(const wait_list *nodes)
{
	VEC(u64) ends = { 0 };
	u64 from = 0, to = U64_MAX;

	vec_each(wait, nodes) {
		vec_push(&ends, wait->from);
		vec_push(&ends, wait->to);
	}
	vec_sort(&ends, by_u64);
	vec_each(wait, nodes) {
		if (holds(wait, ends.at[nodes->n - 1])) {
			from = MAX(from, wait->from);
			to = MIN(to, wait->to);
		}
	}
	vec_free(&ends);
	return middle(from, to);
}

static void add_knots(const wait_list *nodes, struct correction *corrections)
{
	u64 instant = instant_of(nodes);

	vec_each(wait, nodes) {
		struct correction *c = &corrections[wait->node->number];
		u64 own = holds(wait, instant) ? instant : middle(wait->from, wait->to);

		curve_add(&c->curve, own, instant);
		c->bound = MAX(c->bound, MAX(own - wait->from, wait->to - own) ?: 1);
		c->largest = MAX(c->largest, distance(own, instant));
	}
}

static u64 width_of(const wait_list *nodes)
{
	u64 width = 0;

	vec_each(wait, nodes)
		width = MAX(width, wait->to - wait->from);
	return width;
}

/*
 * Adds a correction for each row of consecutive barriers, from the shortest barrier in the row: the
 * first waits for whichever rank is late. Returns false if the barriers are of several jobs.
 */
static bool find_corrections(const wait_list *waits, struct correction *corrections)
{
	wait_list nodes = { 0 }, best = { 0 };
	const struct wait *all = waits->at;
	bool sound = true;

	for (size_t i = 0, end = 0; i < waits->n && sound; i = end) {
		while (end < waits->n && all[end].barrier->serial == all[i].barrier->serial)
			end++;
		sound = intersect_by_node(all + i, end - i, &nodes);
		if (sound && nodes.n >= best.n &&
		    (nodes.n > best.n || width_of(&nodes) < width_of(&best))) {
			wait_list spare = best;

			best = nodes;
			nodes = spare;
		}
		if (end < waits->n && all[end].barrier->before == all[i].barrier->after)
			continue;
		if (best.n > 1)
			add_knots(&best, corrections);
		best.n = 0;
	}
	vec_free(&nodes);
	vec_free(&best);
	return sound;
}

/*
 * Whether to extend the drift beyond the barriers. It is not if their own length could explain it.
 */
static bool shows_drift(const struct correction *c)
{
	const struct knot *first = c->curve.knots.at, *last = vec_last(&c->curve.knots);
	u64 span = last->from - first->from, gained = distance(span, last->to - first->to);

	return gained > 2 * c->bound && (double)gained < FASTEST_DRIFT * (double)span;
}

static void correct(struct node *node, struct correction *c)
{
	if (!shows_drift(c))
		c->curve.outer_rate = 1;
	if (c->largest)
		curve_chain(&node->alignment.common, &c->curve);
	node->alignment.method = ALIGN_MPI;
	node->alignment.bound = c->bound;
	node->alignment.correction = c->largest;
}

void barrier_sync_apply(struct model *model)
{
	struct correction *corrections = xcalloc(model->nodes.n + 1, sizeof(*corrections));
	wait_list waits = list_waits(model);
	bool sound = find_corrections(&waits, corrections);

	if (!sound)
		diag_warn(
			"the inputs hold more than one MPI job, so its barriers cannot align the clocks\n"
			"  Record and convert each job by itself.");
	vec_each(node, &model->nodes) {
		struct correction *c = &corrections[(*node)->number];

		if (sound && c->curve.knots.n)
			correct(*node, c);
		vec_free(&c->curve.knots);
	}
	vec_free(&waits);
	free(corrections);
}
