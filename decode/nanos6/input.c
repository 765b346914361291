/* Nanos6's traces as sources, one for each rank. */
#include "decode/nanos6/rank.h"

static const struct event *next_event(struct source *source)
{
	struct rank *rank = container_of(source, struct rank, source);
	struct event *event = &rank->event;
	struct sorted record;

	if (!sorter_next(&rank->sorter, &record))
		return NULL;

	const struct stored *stored = (const void *)record.data.at;

	source->done = rank->sorter.done;
	*event = (struct event){
		.time = nanos6_node_time(rank, record.time),
		.class = stored->class,
		.data = stored->payload,
		.size = record.data.size - sizeof(*stored),
		.cpu = stored->cpu,
		.pid = rank->pid,
		.tid = stored->tid,
		.kernel_tid = NO_ID,
	};
	event->skew = (s64)(rank->start + record.time - event->time);
	if (record.key < RUNTIME_LINES) {
		event->pid = NO_ID;
		event->kernel_tid = stored->tid;
	} else if (stored->tid != NO_ID) {
		event->thread = nanos6_thread(rank, stored->tid, record.time);
		event->tid = event->thread->tid;
	}
	return event;
}

void nanos6_close(struct source *source)
{
	struct rank *rank = container_of(source, struct rank, source);

	vec_each(member, &rank->members)
		free(*member);
	vec_free(&rank->members);
	map_free(&rank->by_short_tid);
	sorter_free(&rank->sorter);
	strings_free(&rank->facts.env);
	free(rank->user_folder);
	free(rank->kernel_folder);
	free(rank);
}

static int open_traces(const struct opening *opening, const strings *paths)
{
	rank_list ranks = { 0 };

	vec_each(path, paths) {
		size_t first = ranks.n;

		nanos6_find_ranks(*path, &ranks);
		for (size_t i = first; i < ranks.n; i++) {
			struct source *source = &ranks.at[i]->source;

			*source = (struct source){ next_event,	  nanos6_close,
						   nanos6_settle, nanos6_own_time,
						   .path = *path, .name = source->name };
			vec_push(opening->sources, source);
		}
	}

	int err = nanos6_place(opening, &ranks);

	vec_each(rank, &ranks)
		err = err ?: nanos6_scan(*rank) ?: nanos6_check_overlap(opening, *rank);
	vec_free(&ranks);
	return err;
}

const struct source_format format_nanos6 = { nanos6_recognises, open_traces };
