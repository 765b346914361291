#include "report/conversion.h"

#include <unistd.h>
#include <errno.h>

#include "decode/clock/merger.h"
#include "report/selection.h"
#include "report/text.h"
#include "report/messages.h"
#include "lib/atomic_file.h"
#include "model/anonymous.h"
#include "model/parts.h"
#include "model/program.h"
#include "model/resolve/resolve.h"
#include "model/rows.h"
#include "model/dispatch.h"
#include "views/registry.h"
#include "views/user_event.h"
#include "model/runtime.h"
#include "lib/sys.h"
#include "lib/pool.h"

#define CHECK_EVERY 16384 /* events */

struct report {
	const struct report_options *options;
	struct model model;
	source_list sources;
	struct aligner aligner;
	VEC(struct output *) outputs;
	struct output *summary; /* or NULL */
	struct pass *pass;
	bool prints_events;
	struct text text;
	u64 events;
};

static int open_sources(struct report *r)
{
	const struct report_options *o = r->options;
	const struct source_settings settings = {
		.formats = o->formats,
		.perf = o->perf_engine ? o->perf : NULL,
		.decoded_by_perf = o->decoded_by_perf,
		.needs_program = o->outputs.n && !o->programs.n,
		.quiet = o->quiet,
	};

	if (sources_open(&(struct opening){ &o->inputs, settings, &r->model, &r->sources }))
		return -1;
	vec_each(node, &r->model.nodes) {
		vec_each(class, &(*node)->classes)
			(*node)->needs_symbols |= !!((*class)->flags & CLASS_LOCATED);
	}
	if (program_choose(&r->model, &r->options->programs))
		return -1;
	rows_order_nodes(&r->model);
	if (r->options->anonymize)
		anonymous_start(&r->model);
	return selection_check(&r->model)
		       ?: align_nodes(&r->aligner, &r->model, &r->sources,
				      (struct align_settings){ o->inputs.at[0], &o->offsets,
							       o->quiet });
}

/* A prepass needs the whole summary, and so every view. */
static void add_views(struct report *r)
{
	if (r->pass->is_prepass) {
		for (const struct view_entry *entry = all_views; entry->view; entry++)
			view_add(&r->model, *entry);
		return;
	}
	vec_each(entry, &r->options->views)
		view_add(&r->model, *entry);
}

static int add_user_events(struct report *r)
{
	const strings *events = &r->options->events;

	for (size_t i = 0; !r->pass->is_prepass && i < events->n; i++)
		if (user_event_view_add(&r->model, events->at[i], i))
			return -1;
	return 0;
}

/* An ordinary conversion has one for its top finding. */
static bool wants_summary(const struct report *r)
{
	const struct report_options *o = r->options;

	return r->pass->is_prepass || o->summary || r->pass->prepass.duration ||
	       (!o->quiet && !o->some_views_only);
}

static int open_outputs(struct report *r)
{
	if (messages_on_inputs(&r->sources) || add_user_events(r))
		return -1;
	views_open(&r->model);
	if (rows_assign(&r->model, r->options->all_threads))
		return -1;
	if (wants_summary(r)) {
		r->summary = summary_open(&r->model);
		vec_push(&r->model.timeline.stream.outputs, r->summary);
	}
	if (r->pass->seeks_region)
		summary_seek(r->summary, r->options->region, r->options->region_nth);
	if (r->pass->is_prepass)
		return 0;
	vec_each(path, &r->options->outputs) {
		struct output *output = output_format_of(*path)->open(
			*path,
			&(struct output_context){ &r->model, &r->pass->prepass, r->summary });

		if (!output)
			return -1;
		r->model.timeline.takes_annotations |= output_format_of(*path)->takes_annotations;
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
	const struct source *first = r->aligner.first;

	stream->own_origin =
		first->own_time ? first->own_time(first, stream->origin) : stream->origin;
}

static inline bool take_event(struct report *r, const struct event *event, u64 time)
{
	bool started = r->model.timeline.started;
	struct step step;

	dispatch_begin(&step, &r->model, event, time);
	if (unlikely(!started) && r->model.timeline.started)
		state_origin(r);
	if (unlikely(r->model.timeline.ended) && !sched_in_doubt(&r->model))
		return false;
	if (unlikely(r->model.anonymous))
		anonymous_censor(&step);
	if (unlikely(r->prints_events))
		text_print(&r->text, &step);
	dispatch_run(&step);
	return ++r->events % CHECK_EVERY || keep_going(r);
}

/* Takes an event, or the events that the model resolves it into. */
static inline bool take_resolved(struct report *r, const struct event *event, u64 time,
				 struct event_queue *resolved)
{
	if (unlikely(event->unresolved))
		event = resolve_event(event, resolved);
	for (; event; event = event_queue_next(resolved))
		if (!take_event(r, event, time))
			return false;
	return true;
}

static void merge_sources(struct report *r, struct merger *merger)
{
	struct event_queue resolved = { 0 };
	const struct event *event;
	u64 time;

	merger_start(merger, &r->sources);
	while ((event = merger_peek(merger, &time)) && take_resolved(r, event, time, &resolved))
		merger_advance(merger);
	merger_free(merger);
	event_queue_free(&resolved);
}

static int convert(struct report *r)
{
	struct model *model = &r->model;
	struct merger merger;

	merger_open(&merger, model, &r->aligner);
	text_start(&r->text, model);
	dispatch_bind(model);
	model->timeline.skip = model->selection->from;
	model->timeline.length =
		model->selection->to ? model->selection->to - model->selection->from : 0;
	model->timeline.takes_annotations |= !!r->summary;
	timeline_open(&model->timeline, model->timeline.stream.outputs.n && r->options->jobs > 1);
	vec_each(node, &model->nodes)
		sched_start(*node);
	merge_sources(r, &merger);
	vec_each(source, &r->sources)
		if ((*source)->conclude)
			(*source)->conclude(*source);
	vec_each(node, &model->nodes) {
		model->now = align_back(&r->aligner, *node,
					model->timeline.stream.origin + model->timeline.now);
		sched_finish(*node);
		gaps_finish(*node);
		runtime_finish(*node);
	}

	int err = timeline_close(&model->timeline);

	diag_progress_end();
	if (!err && model->timeline.muted && !model->timeline.ended)
		err = fail(
			"--time begins after the recording has ended\n  It counts from the start of the trace, as --summary does.");
	vec_each(source, &r->sources)
		if (r->summary && (*source)->damaged)
			summary_distrust(r->summary, (*source)->name);
	if (!err && r->prints_events && !r->text.lines && selection_is_set(model->selection))
		diag_warn("no event is in the part that was chosen");
	if (!err && r->summary)
		r->summary->finish(r->summary);
	return text_finish(&r->text) ?: err;
}

static int print_summary(const struct report *r)
{
	buffer text = { 0 };

	if (r->options->summary)
		(r->options->summary == SUMMARY_JSON ? tables_as_json : tables_as_text)(
			summary_tables(r->summary), &text);

	int err = write_all(STDOUT_FILENO, text.at, text.n);

	vec_free(&text);
	return err ? fail("cannot write to standard output: %s", strerror(errno)) : 0;
}

static void keep_prepass(const struct report *r)
{
	struct pass *pass = r->pass;
	const struct interval *spans;
	size_t count = summary_slowest(r->summary, &spans);

	if (pass->seeks_region) {
		pass->instances = summary_found(r->summary, &pass->found);
		return;
	}
	pass->prepass.duration = r->model.timeline.now;
	for (size_t i = 0; i < count; i++)
		vec_push(&pass->prepass.slowest, spans[i]);
}

static int publish(struct report *r)
{
	vec_each(output, &r->outputs)
		if ((*output)->finish(*output))
			return -1;
	if (print_summary(r) || atomic_files_publish())
		return -1;
	if (r->outputs.n)
		messages_on_views(&r->model, r->options);
	vec_each(output, &r->outputs)
		if (!r->options->quiet)
			messages_on_output(*output, &r->model);
	if (r->summary && !r->options->summary && !r->options->quiet)
		messages_on_finding(summary_tables(r->summary));
	return 0;
}

int report_run(const struct report_options *options, struct pass *pass)
{
	struct report r = { .options = options,
			    .model.symfs = options->symfs,
			    .model.selection = &options->selection,
			    .pass = pass,
			    .prints_events = options->text && !pass->is_prepass };
	pool_allow(options->jobs - 1);

	bool draws = options->outputs.n || options->summary || pass->is_prepass;

	dispatch_add_model_hooks(&r.model);
	if (draws)
		add_views(&r);

	int err = open_sources(&r);

	if (!err && draws)
		err = open_outputs(&r);
	else if (!err)
		views_open(&r.model);
	err = err ?: convert(&r);
	if (!err && pass->is_prepass)
		keep_prepass(&r);
	else
		err = err ?: messages_on_loss(&r.model, &r.sources, options->strict) ?: publish(&r);
	if (r.summary)
		r.summary->release(r.summary, !err);

	vec_each(output, &r.outputs)
		(*output)->release(*output, !err);
	atomic_files_discard();
	align_free(&r.aligner);
	model_free(&r.model);
	vec_each(source, &r.sources)
		(*source)->close(*source);
	pool_close();
	vec_free(&r.outputs);
	vec_free(&r.sources);
	return err;
}
