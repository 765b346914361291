/* Several recordings of one node: what none of them saw, and what two of them would both draw. */
#include "decode/perf/input.h"
#include "lib/diag.h"
#include "lib/sys.h"

/* Between the events of two files of one `perf record --switch-output`. Boots can repeat ids. */
#define SEAM_NS (10 * NS_PER_S)

/* A source of "lost" and "resumed", in turns. */
struct lapses {
	struct source source;
	struct loss_classes classes;
	VEC(u64) edges;
	size_t next;
	struct event event;
};

static const struct event *next_edge(struct source *source)
{
	struct lapses *l = container_of(source, struct lapses, source);

	if (l->next == l->edges.n)
		return NULL;
	l->event.class = l->next % 2 ? l->classes.resumed : l->classes.lost;
	l->event.time = l->edges.at[l->next++];
	return &l->event;
}

static void close_lapses(struct source *source)
{
	struct lapses *l = container_of(source, struct lapses, source);

	vec_free(&l->edges);
	free(l);
}

/* The kernel gives no two events of one boot the same id. */
static bool same_session(const struct perf_input *a, const struct perf_input *b)
{
	map_each(slot, &a->attrs.by_id)
		if (map_get(&b->attrs.by_id, slot->key))
			return true;
	return false;
}

static bool share_a_cpu(const struct perf_input *a, const struct perf_input *b)
{
	for (size_t cpu = 0; cpu < a->source.node->cpus.n; cpu++)
		if (losses_saw_samples(a, (s32)cpu) && losses_saw_samples(b, (s32)cpu))
			return true;
	return false;
}

static bool sees_everyone(const struct event_class *class)
{
	return class && class->occurs && (class->flags & CLASS_EVERY_THREAD);
}

static bool has_for_everyone(const struct perf_input *in, const char *tracepoint)
{
	vec_each(attr, &in->attrs.all)
		if (sees_everyone((*attr)->class) && streq((*attr)->class->name, tracepoint))
			return true;
	return false;
}

static const char *shared_tracepoint(const struct perf_input *a, const struct perf_input *b)
{
	vec_each(attr, &a->attrs.all)
		if ((*attr)->perf.type == PERF_TYPE_TRACEPOINT && sees_everyone((*attr)->class) &&
		    has_for_everyone(b, (*attr)->class->name))
			return (*attr)->class->name;
	return NULL;
}

/* @b begins while @a lasts. */
static int check_pair(const struct perf_input *a, const struct perf_input *b)
{
	if (a->per_task || b->per_task || (same_session(a, b) && a->from != b->from))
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

/* On a quiet CPU, none of them may have happened. */
static bool has_all_switches(const struct perf_input *in)
{
	vec_each(each, &in->attrs.all) {
		const struct attr *attr = *each;

		if ((attr->class->flags & CLASS_EVERY_THREAD) &&
		    (attr->perf.context_switch || streq(attr->class->name, "sched:sched_switch")))
			return true;
	}
	return sees_everyone(in->classes.sw);
}

/* Once one input has every switch, the model counts on that, and the others fill no hole. */
static u64 find_edges(struct lapses *l, struct perf_input **first, struct perf_input **end)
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
		if (hole > 2 && !(latest && hole < SEAM_NS && same_session(latest, in))) {
			vec_push(&l->edges, seen_until + 1);
			vec_push(&l->edges, in->from - 1);
			total += hole;
		}
		latest = in->to < seen_until ? latest : in;
		seen_until = MAX(seen_until, in->to);
	}
	if (seen_until < last_time)
		vec_push(&l->edges, seen_until + 1);
	return total + last_time - seen_until;
}

static void add_lapses(source_list *sources, struct perf_input **first, struct perf_input **end)
{
	static const struct loss_payload unrecorded = { LOSS_PAUSED };
	const struct source *like = &(*first)->source;
	struct lapses *l = NEW(struct lapses);
	u64 total = find_edges(l, first, end);

	if (!total) {
		close_lapses(&l->source);
		return;
	}
	l->source = (struct source){ next_edge, close_lapses };
	source_put_beside(&l->source, like);
	l->classes = (*first)->classes.loss;
	l->event = loss_event(&unrecorded);
	vec_push(sources, &l->source);
	if (!(*first)->settings.quiet)
		diag_note(
			"the recordings of %s%s leave out %s of its switches, which is drawn as not recorded",
			like->node->host ?: like->name,
			like->node->boot ? "" : ", taken to be of one boot,",
			amount_ns(total).text);
}

static int by_node_and_time(const void *pa, const void *pb)
{
	const struct perf_input *a = *(void *const *)pa, *b = *(void *const *)pb;

	return COMPARE(a->source.node->number, b->source.node->number) ?: COMPARE(a->from, b->from);
}

int siblings_compare(source_list *sources)
{
	VEC(struct perf_input *) inputs = { 0 };
	int err = 0;

	vec_each(source, sources) {
		struct perf_input *in = container_of(*source, struct perf_input, source);

		if ((*source)->next == perf_next && in->from <= in->to)
			vec_push(&inputs, in);
	}
	vec_sort(&inputs, by_node_and_time);
	for (size_t from = 0, to = 0; !err && from < inputs.n; from = to) {
		while (to < inputs.n && inputs.at[to]->source.node == inputs.at[from]->source.node)
			to++;
		err = check_overlaps(inputs.at + from, inputs.at + to);
		if (!err)
			add_lapses(sources, inputs.at + from, inputs.at + to);
	}
	vec_free(&inputs);
	return err;
}
