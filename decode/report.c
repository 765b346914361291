#include "decode/report.h"

#include <unistd.h>

#include "decode/source.h"
#include "decode/text.h"
#include "decode/verdict.h"
#include "lib/draft.h"
#include "lib/heap.h"
#include "views/model/parts.h"
#include "views/model/program.h"
#include "views/model/rows.h"
#include "views/out/paraver.h"
#include "views/chosen.h"
#include "views/model/runtime.h"

#define CHECK_EVERY 16384 /* events */

struct report {
	const struct report_options *options;
	struct model model;
	source_list sources;
	view_list views;
	VEC(struct view *) chosen;
	VEC(struct output *) outputs;
	struct text text;
	u64 events;
};

/* A source and the event that it has ready. */
struct feed {
	struct source *source;
	const struct event *event;
};

static int open_sources(struct report *r)
{
	if (sources_open(&(struct opening){ r->options, &r->model, &r->sources }))
		return -1;
	vec_each(node, &r->model.nodes) {
		vec_each(class, &(*node)->classes)
			(*node)->needs_symbols |= !!((*class)->flags & CLASS_LOCATED);
	}
	return program_choose(&r->model, &r->options->programs);
}

static int choose_views(struct report *r)
{
	vec_each(view, &r->options->views)
		vec_push(&r->views, *view);
	vec_each(wanted, &r->options->events) {
		struct view *view = chosen_view_new(&r->model, *wanted, r->chosen.n);

		if (!view)
			return -1;
		vec_push(&r->chosen, view);
		vec_push(&r->views, view);
	}
	return 0;
}

static int open_outputs(struct report *r)
{
	if (verdict_on_inputs(&r->sources) || choose_views(r) ||
	    rows_assign(&r->model, r->options->all_threads))
		return -1;
	vec_each(path, &r->options->outputs) {
		struct output *output = prv_open(*path, &r->model);

		if (!output)
			return -1;
		vec_push(&r->outputs, output);
		vec_push(&r->model.timeline.stream.outputs, output);
	}
	return 0;
}

static bool keep_going(struct report *r)
{
	u64 done = 0, total = 0;

	vec_each(source, &r->sources) {
		done += (*source)->done;
		total += (*source)->total;
	}
	if (!r->options->text || !isatty(STDOUT_FILENO))
		diag_progress("converting", done, total);
	return !r->text.failed && !r->model.timeline.stream.failed;
}

static void state_origin(struct report *r)
{
	struct stream *stream = &r->model.timeline.stream;
	struct source **first = r->sources.at;

	while ((*first)->path != r->options->inputs.at[0])
		first++;
	stream->own_origin =
		(*first)->own_time ? (*first)->own_time(*first, stream->origin) : stream->origin;
}

static inline bool take_event(struct report *r, const struct event *event)
{
	bool started = r->model.timeline.started;
	struct step step;

	dispatch_begin(&step, &r->model, event);
	if (unlikely(!started) && r->model.timeline.started)
		state_origin(r);
	if (unlikely(r->options->text))
		text_print(&r->text, &step);
	dispatch_run(&step);
	return ++r->events % CHECK_EVERY || keep_going(r);
}

static void merge_sources(struct report *r)
{
	struct feed *feeds = xcalloc(r->sources.n, sizeof(*feeds));
	heap order = { 0 };

	for (size_t i = 0; i < r->sources.n; i++) {
		struct source *source = r->sources.at[i];

		feeds[i] = (struct feed){ source, source->next(source) };
		if (feeds[i].event)
			heap_push(&order,
				  (struct heap_entry){ feeds[i].event->time, i, &feeds[i] });
	}
	while (order.n) {
		struct feed *feed = order.at->item;

		if (!take_event(r, feed->event))
			break;
		feed->event = feed->source->next(feed->source);
		if (!feed->event)
			heap_pop(&order);
		else if (order.n > 1)
			heap_replace(&order, (struct heap_entry){ feed->event->time, order.at->rank,
								  feed });
	}
	vec_free(&order);
	free(feeds);
}

static int convert(struct report *r)
{
	struct model *model = &r->model;

	text_start(&r->text, model);
	dispatch_bind(model, &r->views);
	timeline_open(&model->timeline, r->outputs.n && r->options->jobs > 1);
	vec_each(node, &model->nodes)
		sched_start(*node);
	merge_sources(r);
	vec_each(source, &r->sources)
		if ((*source)->conclude)
			(*source)->conclude(*source);
	vec_each(node, &model->nodes) {
		sched_finish(*node);
		gaps_finish(*node);
		runtime_finish(*node);
	}

	int err = timeline_close(&model->timeline);

	diag_progress_end();
	return text_finish(&r->text) ?: err;
}

static int publish(struct report *r)
{
	vec_each(output, &r->outputs)
		if ((*output)->finish(*output))
			return -1;
	if (drafts_publish())
		return -1;
	if (r->outputs.n)
		verdict_on_views(&r->model, r->options);
	vec_each(output, &r->outputs)
		if (!r->options->quiet)
			verdict_on_output(*output, &r->model);
	return 0;
}

int report_run(const struct report_options *options)
{
	struct report r = { .options = options, .model.symfs = options->symfs };
	int err = open_sources(&r);

	if (!err && options->outputs.n)
		err = open_outputs(&r);
	err = err ?: convert(&r);
	err = err ?: verdict_on_loss(&r.model, &r.sources, options->strict) ?: publish(&r);

	vec_each(output, &r.outputs)
		(*output)->release(*output, !err);
	drafts_discard();
	model_free(&r.model);
	vec_each(source, &r.sources)
		(*source)->close(*source);
	vec_each(view, &r.chosen)
		free(*view);
	vec_free(&r.chosen);
	vec_free(&r.views);
	vec_free(&r.outputs);
	vec_free(&r.sources);
	return err;
}
