#include "decode/accounts/annotator.h"

#include "decode/accounts/stored.h"
#include "model/accounts.h"

/* Windows of throttling overlap, so there is one feed of their beginnings and one of their ends. */
struct account_feed {
	struct account_walk walk;
	bool of_ends;
};

static u64 trace_time(struct annotator *a, const struct account_feed *feed, bool of_end)
{
	return align_time(a->aligner, feed->walk.stored->source->node,
			  of_end ? feed->walk.end : feed->walk.begin);
}

static struct heap_entry place(struct annotator *a, struct account_feed *feed, u64 rank)
{
	return (struct heap_entry){ trace_time(a, feed, feed->of_ends), rank, feed };
}

static void add_feed(struct annotator *a, struct account_walk walk, bool of_ends)
{
	if (!account_walk_next(&walk))
		return;

	struct account_feed *feed = &a->feeds[a->order.n];

	*feed = (struct account_feed){ walk, of_ends };
	/* At one instant, a window begins before another ends. */
	heap_push(&a->order, place(a, feed, key_pair(of_ends, a->order.n)));
}

static void note_due(struct annotator *a)
{
	a->due = a->order.n ? a->order.at->time : U64_MAX;
}

void annotator_open(struct annotator *a, struct model *model, struct aligner *aligner,
		    const source_list *sources)
{
	*a = (struct annotator){ .model = model,
				 .aligner = aligner,
				 .nodes = xcalloc(model->nodes.n + 1, sizeof(*a->nodes)),
				 .feeds = xcalloc(sources->n * (ACCOUNT_KINDS + 1),
						  sizeof(*a->feeds)) };
	vec_each(node, &model->nodes)
		a->nodes[(*node)->serial].node = *node;
	vec_each(source, sources) {
		const struct stored_accounts *stored = (*source)->accounts;

		if (!stored || !model->timeline.takes_annotations)
			continue;
		for (enum account_kind kind = 0; kind < ACCOUNT_KINDS; kind++)
			add_feed(a, account_walk(stored, kind), false);
		add_feed(a, account_walk(stored, ACCOUNT_THROTTLE), true);
	}
	note_due(a);
}

static void annotate(struct annotator *a, const struct account_feed *feed, u64 moment)
{
	const struct account_walk *walk = &feed->walk;
	struct annotated_accounts *node = &a->nodes[walk->stored->source->node->serial];

	if (walk->kind == ACCOUNT_RUN_DELAY)
		accounts_annotate_run_delay(node, moment, &walk->run_delay, walk->read_at);
	else if (walk->kind == ACCOUNT_STEAL)
		accounts_annotate_steal(node, moment, &walk->steal);
	else if (feed->of_ends)
		accounts_end_throttle(node, moment, walk->end);
	else
		accounts_begin_throttle(node, moment, &walk->throttle, walk->cgroup, walk->end);
}

/* Takes the readings before a time of the trace, and puts none earlier than @moment. */
static void take_readings(struct annotator *a, u64 before, u64 moment)
{
	const struct timeline *t = &a->model->timeline;
	u64 origin = t->stream.origin;

	for (; a->due < before; note_due(a)) {
		struct account_feed *feed = a->order.at->item;

		moment = MIN(MAX(moment, a->due - MIN(a->due, origin)), t->now);
		if (!t->skip || trace_time(a, feed, true) >= origin)
			annotate(a, feed, moment);
		if (account_walk_next(&feed->walk))
			heap_replace(&a->order, place(a, feed, a->order.at->rank));
		else
			heap_pop(&a->order);
	}
}

/*
 * The timeline moves as the event would move it. That draws all that has changed so far, and leaves
 * the stream open for any moment up to the event.
 */
void annotator_catch_up(struct annotator *a, u64 time)
{
	struct timeline *t = &a->model->timeline;
	u64 earliest = t->now;

	if (!t->started || time < t->next || time <= t->stream.origin)
		return;
	timeline_advance(t, time);
	take_readings(a, t->stream.origin + timeline_moment(t), earliest);
}

void annotator_close(struct annotator *a)
{
	const struct timeline *t = &a->model->timeline;

	if (t->started && !t->muted)
		take_readings(a, U64_MAX, t->now);
	vec_each(node, &a->model->nodes)
		accounts_end_throttle(&a->nodes[(*node)->serial], t->now, U64_MAX);
}

void annotator_free(struct annotator *a)
{
	for (size_t serial = 1; a->nodes && serial <= a->model->nodes.n; serial++)
		annotated_accounts_free(&a->nodes[serial]);
	free(a->feeds);
	vec_free(&a->order);
	free(a->nodes);
}
