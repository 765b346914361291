#include "report/pass/pass.h"

#include "model/anonymous.h"
#include "model/dispatch.h"
#include "model/program.h"
#include "model/resolve/resolve.h"
#include "model/sched.h"
#include "model/survey.h"

#define CHECK_EVERY 16384 /* events */

void pass_init(struct pass *p)
{
	p->model.symfs = p->settings.symfs;
	p->model.keeps_mangling = p->settings.keeps_mangling;
	p->model.selection = &p->settings.selection;
	dispatch_add_model_hooks(&p->model);
	vec_each(entry, &p->settings.views)
		view_add(&p->model, *entry);
}

int pass_open(struct pass *p, struct checked_formats *checked)
{
	if (sources_open(&(struct opening){ &p->settings.inputs, p->settings.sources, &p->model,
					    &p->sources, checked }))
		return -1;
	vec_each(node, &p->model.nodes) {
		vec_each(class, &(*node)->classes)
			(*node)->needs_symbols |=
				!!((*class)->flags & (CLASS_LOCATED | CLASS_STACKED));
	}
	if (program_choose(&p->model, &p->settings.programs))
		return -1;
	survey_nodes(&p->model);
	return 0;
}

void pass_open_views(struct pass *p)
{
	for (size_t i = 0; i < p->settings.events.n; i++)
		user_event_view_add(&p->model, &p->settings.events.at[i], i);
	views_open(&p->model);
}

void pass_fix_origin(struct pass *p)
{
	u64 origin = U64_MAX;

	vec_each(node, &p->model.nodes)
		if (p->model.nodes.n == 1 || !(*node)->inputs)
			return;
	vec_each(each, &p->sources) {
		const struct source *source = *each;
		u64 first = MIN(source->first_time, source->first_pt_time ?: U64_MAX);

		if (first && first != U64_MAX)
			origin = MIN(origin, align_time(&p->aligner, source->node, first));
	}
	p->origin = p->reached = origin == U64_MAX ? 1 : origin;
}

void pass_open_timeline(struct pass *p, bool threaded)
{
	const struct selection *selection = p->model.selection;

	p->model.timeline.skip = selection->from;
	p->model.timeline.length = selection->to ? selection->to - selection->from : 0;
	timeline_open(&p->model.timeline, threaded);
}

/* The trace begins with its first event that is more than setup. */
static NOINLINE void start_if_due(struct pass *p, const struct event *event, u64 time)
{
	struct stream *stream = &p->model.timeline.stream;
	const struct source *first = p->aligner.first;

	if (!event->time || ((event->class->flags & CLASS_SETUP) && time < (p->origin ?: U64_MAX)))
		return;
	timeline_advance(&p->model.timeline, p->origin ?: time);
	stream->own_origin =
		first && first->own_time ? first->own_time(first, stream->origin) : stream->origin;
}

static inline bool take_event(struct pass *p, const struct event *event, u64 time)
{
	struct step step;

	if (unlikely(!p->model.timeline.started))
		start_if_due(p, event, time);
	annotator_advance(&p->annotator, time);
	p->reached = MAX(p->reached, time);
	dispatch_begin(&step, &p->model, event, time);
	if (unlikely(p->model.timeline.ended) && !sched_in_doubt(&p->model))
		return false;
	if (unlikely(p->model.anonymous))
		anonymous_hide_names(&step);
	if (unlikely(p->show))
		p->show(p, &step);
	dispatch_run(&step);
	return ++p->events % CHECK_EVERY ||
	       (!p->model.timeline.stream.failed && (!p->goes_on || p->goes_on(p)));
}

/* Takes an event, or the events that the model resolves it into. */
static inline bool take_resolved(struct pass *p, const struct event *event, u64 time)
{
	if (unlikely(event->unresolved))
		event = resolve_event(event, &p->resolved);
	for (; event; event = event_queue_next(&p->resolved))
		if (!take_event(p, event, time))
			return false;
	return true;
}

void pass_run(struct pass *p)
{
	struct model *model = &p->model;
	const struct event *event;
	u64 time;

	merger_open(&p->merger, model, &p->aligner);
	dispatch_bind(model);
	vec_each(node, &model->nodes)
		sched_start(*node);
	views_start(model);
	annotator_open(&p->annotator, model, &p->aligner, &p->sources);
	merger_start(&p->merger, &p->sources);
	while ((event = merger_peek(&p->merger, &time)) && take_resolved(p, event, time))
		merger_advance(&p->merger);
}

/* A node that was converted apart learns only now that the trace goes on without it. */
static void catch_up(struct pass *p, u64 end)
{
	u64 time = 0;
	const struct event *ending = merger_peek_ending(&p->merger, &time);

	timeline_advance(&p->model.timeline, p->origin);
	if (ending && time < end)
		take_resolved(p, ending, time);
	annotator_advance(&p->annotator, end);
	timeline_advance(&p->model.timeline, end);
}

void pass_end(struct pass *p, u64 end)
{
	struct model *model = &p->model;

	if (model->relay)
		catch_up(p, end);
	annotator_close(&p->annotator);
	vec_each(source, &p->sources)
		if ((*source)->conclude)
			(*source)->conclude(*source);
	vec_each(node, &model->nodes) {
		model->now = align_back(&p->aligner, *node,
					model->timeline.stream.origin + model->timeline.now);
		dispatch_model_event(*node, MODEL_END, NULL, NULL);
	}
}

void pass_free(struct pass *p)
{
	annotator_free(&p->annotator);
	merger_free(&p->merger);
	event_queue_free(&p->resolved);
	align_free(&p->aligner);
	model_free(&p->model);
	sources_close(&p->sources);
}
