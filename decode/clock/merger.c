#include "decode/clock/merger.h"

/* A node's recording may end before the trace does, and nothing is known of it from then on. */
struct ending {
	size_t live; /* how many of its sources have events left */
	struct event event; /* that opens the gap; without a class if the node needs none */
};

void merger_open(struct merger *m, struct model *model, struct aligner *aligner)
{
	static const struct loss_payload unrecorded = { LOSS_PAUSED, .is_ending = true };

	*m = (struct merger){ aligner,
			      .endings = xcalloc(model->nodes.n + 1, sizeof(*m->endings)) };
	vec_each(node, &model->nodes) {
		struct event *event = &m->endings[(*node)->serial].event;

		if (model->survey.n_nodes == 1 || !(*node)->inputs)
			continue;
		*event = loss_event(&unrecorded);
		event->class = loss_classes_new(*node).lost;
		event->silent = true;
	}
}

void merger_start(struct merger *m, const source_list *sources)
{
	m->feeds = xcalloc_apart(sources->n, sizeof(*m->feeds));
	for (size_t i = 0; i < sources->n; i++) {
		struct source *source = sources->at[i];

		m->feeds[i] = (struct feed){ source, source->next(source) };
		if (!m->feeds[i].event)
			continue;
		heap_push(&m->order, merger_place(m, &m->feeds[i], i));
		m->endings[source->node->serial].live++;
		m->live++;
	}
}

void merger_retire(struct merger *m)
{
	struct feed *feed = m->order.at->item;
	struct ending *ending = feed->source ? &m->endings[feed->source->node->serial] : NULL;

	m->live -= !!ending;
	if (!ending || --ending->live || !ending->event.class || !feed->last_time) {
		heap_pop(&m->order);
		return;
	}
	ending->event.time = feed->last_time + 1;
	*feed = (struct feed){ .event = &ending->event };
	/* It comes after all events of its time, so it is never the last of the trace. */
	heap_replace(&m->order, merger_place(m, feed, BIT(32) + m->order.at->rank));
}

const struct event *merger_peek_ending(const struct merger *m, u64 *time)
{
	if (m->live || !m->order.n)
		return NULL;
	*time = m->order.at->time;
	return ((const struct feed *)m->order.at->item)->event;
}

void merger_free(struct merger *m)
{
	vec_free(&m->order);
	free(m->feeds);
	free(m->endings);
}
