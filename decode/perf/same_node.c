#include "decode/perf/same_node.h"

#include "lib/diag.h"
#include "lib/sys.h"

/*
 * The longest time between two files of one `perf record --switch-output`. Files that share ids and
 * lie further apart are of different boots, which can repeat ids.
 */
#define SWITCH_OUTPUT_NS (10 * NS_PER_S)

/* A source of the gaps between a node's recordings: "lost" and "resumed" in turn. */
struct gaps {
	struct source source;
	struct loss_classes classes;
	VEC(u64) edges;
	size_t next;
	struct event event;
};

static const struct event *next_edge(struct source *source)
{
	struct gaps *g = container_of(source, struct gaps, source);

	if (g->next == g->edges.n)
		return NULL;
	g->event.class = g->next % 2 ? g->classes.resumed : g->classes.lost;
	g->event.time = g->edges.at[g->next++];
	return &g->event;
}

static void close_gaps(struct source *source)
{
	struct gaps *g = container_of(source, struct gaps, source);

	vec_free(&g->edges);
	free(g);
}

/* The kernel gives no two events of one boot the same id. */
static bool same_session(const struct perf_input *a, const struct perf_input *b)
{
	map_each(slot, &a->parser.attrs.by_id)
		if (map_get(&b->parser.attrs.by_id, slot->key))
			return true;
	return false;
}

static bool share_a_cpu(const struct perf_input *a, const struct perf_input *b)
{
	for (size_t cpu = 0; cpu < a->source.node->cpus.n; cpu++)
		if (losses_saw_samples(&a->losses, (s32)cpu) &&
		    losses_saw_samples(&b->losses, (s32)cpu))
			return true;
	return false;
}

static bool sees_everyone(const struct event_class *class)
{
	return class && class->occurs && (class->flags & CLASS_EVERY_THREAD);
}

static bool has_for_everyone(const struct perf_input *in, const char *tracepoint)
{
	vec_each(attr, &in->parser.attrs.all)
		if (sees_everyone((*attr)->class) && streq((*attr)->class->name, tracepoint))
			return true;
	return false;
}

static const char *shared_tracepoint(const struct perf_input *a, const struct perf_input *b)
{
	vec_each(attr, &a->parser.attrs.all)
		if ((*attr)->perf.type == PERF_TYPE_TRACEPOINT && sees_everyone((*attr)->class) &&
		    has_for_everyone(b, (*attr)->class->name))
			return (*attr)->class->name;
	return NULL;
}

/* Refuses two recordings that would draw the same events. @b begins before @a ends. */
static int check_pair(const struct perf_input *a, const struct perf_input *b)
{
	if (a->parser.per_task || b->parser.per_task || (same_session(a, b) && a->from != b->from))
		return 0;

	const char *tracepoint = share_a_cpu(a, b) ? shared_tracepoint(a, b) : NULL;

	if (!tracepoint)
		return 0;
	return fail(
		"%s and %s both have %s of one host's CPUs at one time, which would count twice\n"
		"  Convert them one at a time. pt-record tells hosts and boots of one name apart.",
		a->source.name, b->source.name, tracepoint);
}

static int check_overlaps(struct perf_input **first, struct perf_input **end)
{
	for (struct perf_input **a = first; a < end; a++)
		for (struct perf_input **b = a + 1; b < end && (*b)->from < (*a)->to; b++)
			if (check_pair(*a, *b))
				return -1;
	return 0;
}

/* This asks what was recorded, since a quiet CPU may have had no switch. */
static bool has_all_switches(const struct perf_input *in)
{
	vec_each(each, &in->parser.attrs.all) {
		const struct attr *attr = *each;

		if ((attr->class->flags & CLASS_EVERY_THREAD) &&
		    (attr->perf.context_switch || streq(attr->class->name, "sched:sched_switch")))
			return true;
	}
	return sees_everyone(in->parser.classes.sw);
}

/*
 * Lists the edges of the gaps, and returns their total length. If any input has every switch, the
 * model counts on that, so an input that has not fills no gap.
 */
static u64 find_edges(struct gaps *g, struct perf_input **first, struct perf_input **end)
{
	const struct perf_input *latest = NULL;
	u64 seen_until = (*first)->from, last_time = 0, total = 0;
	bool needs_all = false;

	for (struct perf_input **in = first; in < end; in++) {
		needs_all |= has_all_switches(*in);
		last_time = MAX(last_time, (*in)->to);
	}
	for (struct perf_input **each = first; each < end; each++) {
		const struct perf_input *in = *each;
		u64 hole = in->from - MIN(seen_until, in->from);

		if (needs_all && !has_all_switches(in))
			continue;
		if (hole > 2 && !(latest && hole < SWITCH_OUTPUT_NS && same_session(latest, in))) {
			vec_push(&g->edges, seen_until + 1);
			vec_push(&g->edges, in->from - 1);
			total += hole;
		}
		latest = in->to < seen_until ? latest : in;
		seen_until = MAX(seen_until, in->to);
	}
	if (seen_until < last_time)
		vec_push(&g->edges, seen_until + 1);
	return total + last_time - seen_until;
}

static void add_gaps(source_list *sources, struct perf_input **first, struct perf_input **end)
{
	static const struct loss_payload unrecorded = { LOSS_PAUSED };
	const struct source *like = &(*first)->source;
	struct gaps *g = NEW(struct gaps);
	u64 total = find_edges(g, first, end);

	if (!total) {
		close_gaps(&g->source);
		return;
	}
	g->source = (struct source){ next_edge, close_gaps };
	source_put_beside(&g->source, like);
	g->classes = (*first)->parser.classes.loss;
	g->event = loss_event(&unrecorded);
	vec_push(sources, &g->source);
	diag_note(
		"the recordings of %s%s leave out %s of its switches, which is drawn as not recorded",
		like->node->host ?: like->name,
		like->node->boot ? "" : ", taken to be of one boot,", amount_ns(total).text);
}

static int by_node_and_time(const void *pa, const void *pb)
{
	const struct perf_input *a = *(void *const *)pa, *b = *(void *const *)pb;

	return COMPARE(a->source.node->number, b->source.node->number) ?: COMPARE(a->from, b->from);
}

int same_node_compare(const perf_input_list *all, source_list *sources)
{
	perf_input_list inputs = { 0 };
	int err = 0;

	vec_each(in, all)
		if ((*in)->from <= (*in)->to)
			vec_push(&inputs, *in);
	vec_sort(&inputs, by_node_and_time);
	for (size_t from = 0, to = 0; !err && from < inputs.n; from = to) {
		while (to < inputs.n && inputs.at[to]->source.node == inputs.at[from]->source.node)
			to++;
		err = check_overlaps(inputs.at + from, inputs.at + to);
		if (!err)
			add_gaps(sources, inputs.at + from, inputs.at + to);
	}
	vec_free(&inputs);
	return err;
}
