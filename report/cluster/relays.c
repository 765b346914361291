#include "report/cluster/relays.h"

struct kept_step {
	u64 thread, time;
	struct mpi_step step;
};

struct journal steps_keep(const struct source *source, struct store *store)
{
	struct journal journal = journal_of(store, sizeof(struct kept_step));
	struct step_reader *steps = source->read_steps ? source->read_steps(source) : NULL;

	for (struct timed_step next; steps && steps->next(steps, &next);)
		journal_add(&journal,
			    &(struct kept_step){ next.thread->index, next.time, next.step }, 1);
	if (steps)
		steps->close(steps);
	journal_flush(&journal);
	return journal;
}

struct kept_steps {
	struct step_reader steps;
	struct journal_reader reader;
	const struct node *node;
};

static bool next_step(struct step_reader *self, struct timed_step *next)
{
	struct kept_steps *k = container_of(self, struct kept_steps, steps);
	const struct kept_step *kept = journal_take(&k->reader);

	if (kept)
		*next = (struct timed_step){ k->node->threads.at[kept->thread], kept->time,
					     kept->step };
	return kept;
}

static void close_steps(struct step_reader *self)
{
	struct kept_steps *k = container_of(self, struct kept_steps, steps);

	journal_reader_free(&k->reader);
	free(k);
}

struct step_reader *steps_read(const struct journal *journal, const struct node *node)
{
	struct kept_steps *k = NEW(struct kept_steps);

	*k = (struct kept_steps){ { next_step, close_steps }, { journal }, node };
	return &k->steps;
}

struct relayed {
	u64 time;
	u32 thread, row; /* a folded thread has its row only for a while */
	u32 view;
	u32 has_place; /* in its node's stream */
	u64 payload[RELAY_SIZE / sizeof(u64)];
};

static void mark_place(struct timeline *t)
{
	stream_add(&t->stream, t->now, 0,
		   record_packed(RECORD_ANNOTATION, RECORD_WHOLE, ANNOTATION_RELAYED, 0, 0));
}

static void keep_relayed(struct relay *self, const struct view_instance *view,
			 const struct thread *thread, const void *payload, size_t size)
{
	struct kept_relay *k = container_of(self, struct kept_relay, relay);
	struct timeline *t = &k->pass->model.timeline;
	struct relayed relayed = { MAX(k->pass->reached, k->pass->origin), thread->index,
				   thread->lane.row, view->index, t->started && !t->muted };

	memcpy(relayed.payload, payload, size);
	journal_add(&k->journal, &relayed, 1);
	if (relayed.has_place)
		mark_place(t);
}

void relay_open(struct kept_relay *relay, struct pass *pass, struct store *store)
{
	*relay = (struct kept_relay){ { keep_relayed },
				      pass,
				      journal_of(store, sizeof(struct relayed)) };
	pass->model.relay = &relay->relay;
}

/* Moves the timeline to @time, by way of each moment at which a view has something due. */
static void advance(struct model *whole, u64 *due, u64 time)
{
	struct timeline *t = &whole->timeline;

	while (time >= t->stream.origin && *due <= time - t->stream.origin && !t->ended) {
		timeline_advance(t, t->stream.origin + *due);
		*due = U64_MAX;
		vec_each(each, &whole->views) {
			const struct view *view = (*each)->entry.view;
			u64 next = (*each)->is_open && view->draw_due ? view->draw_due(*each, whole)
								      : U64_MAX;

			*due = MIN(*due, next);
		}
	}
	timeline_advance(t, time);
}

static void hand_over(struct model *whole, const struct node *node, const struct relayed *relayed)
{
	const struct view_instance *view = whole->views.at[relayed->view];
	struct thread *thread = node->threads.at[relayed->thread];

	thread->lane.row = relayed->row;
	view->entry.view->take_relayed(view->state, thread, relayed->payload);
	if (relayed->has_place)
		mark_place(&whole->timeline);
}

static struct heap_entry next_of(struct journal_reader *readers, u64 index)
{
	const struct relayed *next = journal_take(&readers[index]);

	return (struct heap_entry){ next ? next->time : 0, index, (void *)next };
}

void relays_take(struct model *whole, const struct journal *const *journals, u64 end)
{
	struct journal_reader *readers = xcalloc(whole->nodes.n, sizeof(*readers));
	heap order = { 0 };
	u64 due = 0;

	for (size_t i = 0; i < whole->nodes.n; i++) {
		readers[i].journal = journals[i];

		struct heap_entry first = next_of(readers, i);

		if (first.item)
			heap_push(&order, first);
	}
	while (order.n) {
		struct heap_entry first = *order.at;

		advance(whole, &due, first.time);
		hand_over(whole, whole->nodes.at[first.rank], first.item);
		first = next_of(readers, first.rank);
		if (first.item)
			heap_replace(&order, first);
		else
			heap_pop(&order);
	}
	advance(whole, &due, end);
	for (size_t i = 0; i < whole->nodes.n; i++)
		journal_reader_free(&readers[i]);
	free(readers);
	vec_free(&order);
}
