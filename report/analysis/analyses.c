#include "report/analysis/analyses.h"

#include "model/coverage.h"
#include "report/analysis/registry.h"

struct running {
	const struct analysis *analysis;
	void *state;
};

struct analyses {
	struct output reader;
	struct tracker *tracker;
	struct trace trace;
	u64 origin;
	VEC(struct running) running;
};

static int take_origin(struct output *reader, u64 origin)
{
	container_of(reader, struct analyses, reader)->origin = origin;
	return 0;
}

static int take_records(struct output *reader, const struct record *records, size_t count,
			ticket first)
{
	tracker_follow(container_of(reader, struct analyses, reader)->tracker, records, count,
		       first);
	return 0;
}

static bool meets(const struct model *model, need_set any_of)
{
	vec_each(node, &model->nodes)
		if (node_meets_any(*node, any_of))
			return true;
	return !any_of;
}

static void start(struct analyses *a, const struct analysis *analysis)
{
	void *state = analysis->state_size ? xcalloc_apart(1, analysis->state_size) : NULL;

	if (analysis->open)
		analysis->open(state, &a->trace);
	tracker_subscribe(a->tracker, &analysis->on, state);
	vec_push(&a->running, (struct running){ analysis, state });
}

struct analyses *analyses_open(struct model *model, struct analysis_request request)
{
	struct analyses *a = xcalloc_apart(1, sizeof(*a));

	a->reader = (struct output){ .begin = take_origin, .write = take_records };
	model->timeline.takes_links = request.wants & GIVES_PATH;
	a->tracker = tracker_new(model);
	a->trace = (struct trace){ model, request, tracker_rows(a->tracker) };
	for (const struct analysis *const *each = all_analyses; *each; each++)
		if (((*each)->gives & request.wants) && meets(model, (*each)->needs))
			start(a, *each);
	a->reader.types = tracker_types(a->tracker);
	model->timeline.takes_annotations = true;
	vec_push(&model->timeline.stream.outputs, &a->reader);
	return a;
}

void analyses_add_damaged_input(struct analyses *a, const char *name)
{
	vec_push(&a->trace.damaged_inputs, intern(name));
}

static void complete_trace(struct trace *trace)
{
	const struct model *model = trace->model;

	trace->duration = model->timeline.now;
	vec_each(node, &model->nodes)
		if (!trace->program && (*node)->program.name)
			trace->program = intern((*node)->program.name);
	trace->shows_program = trace->program;
	vec_each(node, &model->nodes)
		vec_each(process, &(*node)->processes)
			if ((*process)->in_program &&
			    !selection_has(&model->selection->pids, (*process)->pid))
				trace->shows_program = false;
	for (enum need need = 0; need < NEEDS; need++)
		trace->nodes_meeting[need] = nodes_meeting(model, need);
}

struct tables analyses_finish(struct analyses *a)
{
	struct tables tables = { .origin = a->origin };
	struct results results = { &tables };

	findings_add_table(&tables);
	complete_trace(&a->trace);
	tracker_finish(a->tracker, a->trace.duration);
	vec_each(each, &a->running)
		each->analysis->finish(each->state, &a->trace, &results);
	tables.program = a->trace.program;
	tables.duration = a->trace.duration;
	findings_tabulate(&results.findings, &a->trace, &tables);
	findings_free(&results.findings);
	return tables;
}

void analyses_free(struct analyses *a)
{
	if (!a)
		return;
	vec_each(each, &a->running) {
		if (each->analysis->close)
			each->analysis->close(each->state);
		free(each->state);
	}
	vec_free(&a->running);
	vec_free(&a->trace.damaged_inputs);
	tracker_free(a->tracker);
	free(a);
}
