#include "decode/clock/barrier_sync.h"

#include "lib/diag.h"

#define FASTEST_DRIFT 1e-3

/* When a rank, or every rank of a node, was at a meeting, by the node's calendar. */
struct stay {
	const struct meeting *meeting;
	struct node *node;
	u64 from, to;
};

typedef VEC(struct stay) stay_list;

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

static u64 date_of(struct node *node, u64 raw)
{
	return curve_at(&node->alignment.common,
			clock_convert(&node->clock, HOST_RAW, node->clock.id, raw));
}

static int by_meeting_and_node(const void *pa, const void *pb)
{
	const struct stay *a = pa, *b = pb;
	int order = COMPARE(a->meeting->serial, b->meeting->serial);

	order = order ?: COMPARE(a->node->number, b->node->number);
	return order ?: COMPARE(a->meeting->rank, b->meeting->rank);
}

static stay_list list_stays(const struct model *model)
{
	stay_list stays = { 0 };

	vec_each(each, &model->nodes) {
		struct node *node = *each;

		if (node->alignment.method != ALIGN_REALTIME ||
		    !clock_is_tied(&node->clock, HOST_RAW))
			continue;
		vec_each(meeting, &node->clock.meetings)
			vec_push(&stays,
				 (struct stay){ meeting, node, date_of(node, meeting->before),
						date_of(node, meeting->after) });
	}
	vec_sort(&stays, by_meeting_and_node);
	return stays;
}

/* Makes one stay of each node's. Returns false if they cannot all be at one meeting of one job. */
static bool narrow(const struct stay *stays, size_t count, stay_list *nodes)
{
	struct map ranks = { 0 };
	bool sound = true;

	nodes->n = 0;
	for (const struct stay *stay = stays; stay < stays + count; stay++) {
		if (!nodes->n || vec_last(nodes)->node != stay->node)
			vec_push(nodes, *stay);

		struct stay *all = vec_last(nodes);

		all->from = MAX(all->from, stay->from);
		all->to = MIN(all->to, stay->to);
		sound &= all->from <= all->to && !map_get(&ranks, stay->meeting->rank) &&
			 stay->meeting->job_size == stays->meeting->job_size;
		map_put(&ranks, stay->meeting->rank, true);
	}
	map_free(&ranks);
	return sound;
}

static int by_time(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

static bool holds(const struct stay *stay, u64 time)
{
	return stay->from <= time && time <= stay->to;
}

/* The median of all ends is inside every stay if any time is, and else sides with the majority. */
static u64 instant_of(const stay_list *nodes)
{
	VEC(u64) ends = { 0 };
	u64 from = 0, to = U64_MAX;

	vec_each(stay, nodes) {
		vec_push(&ends, stay->from);
		vec_push(&ends, stay->to);
	}
	vec_sort(&ends, by_time);
	vec_each(stay, nodes) {
		if (holds(stay, ends.at[nodes->n - 1])) {
			from = MAX(from, stay->from);
			to = MIN(to, stay->to);
		}
	}
	vec_free(&ends);
	return middle(from, to);
}

static void meet(const stay_list *nodes, struct correction *corrections)
{
	u64 instant = instant_of(nodes);

	vec_each(stay, nodes) {
		struct correction *c = &corrections[stay->node->number];
		u64 own = holds(stay, instant) ? instant : middle(stay->from, stay->to);

		curve_add(&c->curve, own, instant);
		c->bound = MAX(c->bound, MAX(own - stay->from, stay->to - own) ?: 1);
		c->largest = MAX(c->largest, distance(own, instant));
	}
}

static u64 width_of(const stay_list *nodes)
{
	u64 width = 0;

	vec_each(stay, nodes)
		width = MAX(width, stay->to - stay->from);
	return width;
}

/* Of barriers in a row the tightest stands for all: the first waits for whoever is late. */
static bool hold_meetings(const stay_list *stays, struct correction *corrections)
{
	stay_list nodes = { 0 }, best = { 0 };
	const struct stay *all = stays->at;
	bool sound = true;

	for (size_t i = 0, end = 0; i < stays->n && sound; i = end) {
		while (end < stays->n && all[end].meeting->serial == all[i].meeting->serial)
			end++;
		sound = narrow(all + i, end - i, &nodes);
		if (sound && nodes.n >= best.n &&
		    (nodes.n > best.n || width_of(&nodes) < width_of(&best))) {
			stay_list spare = best;

			best = nodes;
			nodes = spare;
		}
		if (end < stays->n && all[end].meeting->before == all[i].meeting->after)
			continue;
		if (best.n > 1)
			meet(&best, corrections);
		best.n = 0;
	}
	vec_free(&nodes);
	vec_free(&best);
	return sound;
}

/* Beyond the meetings, a drift that their own width could explain is not carried on. */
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
	stay_list stays = list_stays(model);
	bool sound = hold_meetings(&stays, corrections);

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
	vec_free(&stays);
	free(corrections);
}
