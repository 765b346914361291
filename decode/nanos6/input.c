/* Nanos6's traces as sources, one for each rank. */
#include "decode/nanos6/place.h"
#include "decode/nanos6/scan.h"

struct nanos6_input {
	struct rank rank;
	struct runtime_threads threads;
	struct sorter sorter;
	struct event event;
};

static struct nanos6_input *input_of(struct source *source)
{
	return container_of(source, struct nanos6_input, rank.source);
}

static const struct event *next_event(struct source *source)
{
	struct nanos6_input *in = input_of(source);
	struct event *event = &in->event;
	struct sorted record;

	if (!sorter_next(&in->sorter, &record))
		return NULL;

	const struct stored *stored = (const void *)record.data.at;

	source->done = in->sorter.done;
	*event = (struct event){
		.time = rank_node_time(&in->rank, record.time),
		.class = stored->class,
		.data = stored->payload,
		.size = record.data.size - sizeof(*stored),
		.cpu = stored->cpu,
		.pid = in->rank.pid,
		.tid = stored->tid,
		.kernel_tid = NO_ID,
	};
	event->skew = (s64)(in->rank.start + record.time - event->time);
	if (record.key < RUNTIME_LINES) {
		event->pid = NO_ID;
		event->kernel_tid = stored->tid;
	} else if (stored->tid != NO_ID) {
		struct runtime_thread *own =
			runtime_threads_find(&in->threads, stored->tid, record.time, source);

		if (stored->worker_change != WORKER_STAYS)
			own->is_worker = stored->worker_change == WORKER_BEGINS;
		event->thread = own->thread;
		event->tid = own->thread->tid;
	}
	return event;
}

static void settle(struct source *source)
{
	struct nanos6_input *in = input_of(source);

	runtime_threads_settle(&in->threads, &in->rank);
}

static void close_input(struct source *source)
{
	struct nanos6_input *in = input_of(source);

	runtime_threads_free(&in->threads);
	sorter_free(&in->sorter);
	rank_free(&in->rank);
	free(in);
}

static void add_ranks(const struct opening *opening, const char *path, rank_list *ranks)
{
	rank_folders_list found = { 0 };

	nanos6_find_ranks(path, &found);
	vec_each(folders, &found) {
		struct nanos6_input *in = NEW(struct nanos6_input);

		in->rank.folders = *folders;
		in->rank.source = (struct source){
			.next = next_event,
			.close = close_input,
			.settle = settle,
			.own_time = rank_own_time,
			.path = path,
			.name = folders->name,
		};
		vec_push(opening->sources, &in->rank.source);
		vec_push(ranks, &in->rank);
	}
	vec_free(&found);
}

static int scan_ranks(const struct opening *opening, rank_list *ranks)
{
	if (nanos6_place(opening, ranks))
		return -1;
	vec_each(rank, ranks) {
		struct nanos6_input *in = input_of(&(*rank)->source);

		if (nanos6_scan(*rank, &in->threads, &in->sorter) ||
		    nanos6_check_overlap(opening, *rank))
			return -1;
	}
	return 0;
}

static int open_traces(const struct opening *opening, const strings *paths)
{
	rank_list ranks = { 0 };

	vec_each(path, paths)
		add_ranks(opening, *path, &ranks);

	int err = scan_ranks(opening, &ranks);

	vec_free(&ranks);
	return err;
}

const struct source_format format_nanos6 = { nanos6_recognises, open_traces };
