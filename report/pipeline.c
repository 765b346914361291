#include "report/pipeline.h"

#include <errno.h>
#include <unistd.h>

#include "decode/several_runs.h"
#include "lib/atomic_file.h"
#include "lib/context.h"
#include "lib/sys.h"
#include "model/anonymous.h"
#include "model/rows.h"
#include "report/analysis/analyses.h"
#include "report/cluster/cluster.h"
#include "report/messages.h"
#include "report/output/formats.h"
#include "report/output/summary/json.h"
#include "report/output/summary/text.h"
#include "report/selection.h"
#include "report/text.h"
#include "views/registry.h"
#include "views/runtime/links.h"

struct pipeline {
	const struct report_options *options;
	enum purpose purpose;
	struct pipeline_results *results;
	int out;
	struct pass pass;
	struct model *model; /* the pass's */
	struct cluster *cluster; /* NULL unless the nodes are converted apart */
	output_list outputs;
	struct analyses *analyses; /* or NULL */
	struct text text;

	/* Where Paraver has too few rows: the options for its files, and those for all the rest. */
	struct report_options folded, unfolded;
};

static bool writes(const struct pipeline *p)
{
	return p->purpose == TO_WRITE || p->purpose == TO_WRITE_REST;
}

/* What this run asks of the analyses, as GIVES_*. An ordinary conversion prints the top finding. */
static unsigned wanted_results(const struct pipeline *p)
{
	const struct report_options *o = p->options;
	unsigned more = 0, path = o->omits_path ? 0 : GIVES_PATH;
	bool writes_page = false;

	if (p->purpose == TO_FIND_REGION)
		return GIVES_MATCH;
	if (p->purpose == TO_BE_BASELINE)
		return GIVES_TABLES | GIVES_FINDING | GIVES_PATH | GIVES_CALL_TREE;
	if (p->purpose == TO_LOOK_AHEAD)
		return GIVES_SLOWEST | GIVES_FINDING | path | (o->draws_path ? GIVES_TRAIL : 0);
	vec_each(output, &o->outputs) {
		const struct output_format *format = output_format_for(*output, o->extrae);

		writes_page |= format->looks_ahead;
		more |= format->takes_call_tree ? GIVES_CALL_TREE : 0;
		more |= format->takes_counted ? GIVES_COUNTED : 0;
		more |= format->takes_listings ? GIVES_LISTINGS | GIVES_TRAIL : 0;
	}
	if (writes_page)
		more |= GIVES_PART_TREES | GIVES_TRAIL;
	if (o->summary || o->baselines.n || writes_page || (more & GIVES_LISTINGS))
		return more | GIVES_TABLES | GIVES_FINDING | GIVES_SLOWEST | path;
	if (o->quiet || o->some_views_only)
		return more;
	return more | GIVES_FINDING | (o->draws_path ? GIVES_PATH : 0);
}

static int open_together(struct pipeline *p)
{
	const struct report_options *o = p->options;
	struct checked_formats checked = NO_CHECKED_FORMATS;
	const char *why = "the others cannot read some input by itself";

	pool_allow(MIN(o->jobs - 1, POOL_FEEDERS));

	int err = pass_open(&p->pass, &checked);

	map_free(&checked.results);
	if (p->model->nodes.n == 1)
		why = "the inputs are of one node";
	else if (p->pass.show)
		why = "--text and --stacks print the events in one order";
	if (!err && o->team->size > 1)
		diag_note("only one of the %u processes converts, since %s", o->team->size, why);
	return err;
}

static bool root_reads_records(const struct pipeline *p)
{
	vec_each(path, &p->options->outputs)
		if (!output_format_for(*path, p->options->extrae)->has_paraver_rows)
			return true;
	return wanted_results(p);
}

static int open_sources(struct pipeline *p, bool draws)
{
	const struct report_options *o = p->options;
	struct pass *pass = &p->pass;

	if (draws && !pass->show && !o->decoded_by_perf)
		p->cluster = cluster_new(pass, o->team, o->jobs, root_reads_records(p));
	if (p->cluster ? cluster_open(p->cluster) : open_together(p))
		return -1;
	several_runs_check(&pass->sources, p->model);
	rows_order_nodes(p->model);
	if (o->anonymize)
		anonymous_start(p->model);
	if (draws && !o->programs.n)
		rows_check_program(p->model, o->all_threads);
	return selection_check(p->model)
		       ?: align_nodes(&pass->aligner, p->model, &pass->sources,
				      (struct align_settings){ o->inputs.at[0], &o->offsets });
}

static int find_user_events(struct pipeline *p)
{
	for (size_t i = 0; p->pass.settings.has_events && i < p->options->events.n; i++) {
		struct user_event_spec spec;

		if (user_event_find(p->model, p->options->events.at[i], &spec))
			return -1;
		vec_push(&p->pass.settings.events, spec);
	}
	return 0;
}

static void add_view(struct pipeline *p, struct view_entry entry)
{
	if (entry.view != &view_critical_path || p->model->trail)
		vec_push(&p->pass.settings.views, entry);
}

/* A prepass is run for the analyses, which need every view. */
static void add_views(struct pipeline *p)
{
	p->model->trail = p->results->prepass.trail;
	if (!writes(p))
		for (const struct view_entry *entry = all_views; entry->view; entry++)
			add_view(p, *entry);
	else
		vec_each(entry, &p->options->views)
			add_view(p, *entry);
	if (wanted_results(p) & GIVES_PATH)
		add_view(p, (struct view_entry){ &view_runtime_links });
}

static bool can_read_again(const strings *inputs)
{
	vec_each(input, inputs)
		if (source_is_stream(*input))
			return false;
	return true;
}

/*
 * Only Paraver's files have its limit on rows. If that binds, this run writes just those, and
 * leaves the rest to another. Returns whether this run has the limit.
 */
static bool choose_limit(struct pipeline *p)
{
	const struct report_options *o = p->options;

	if (p->purpose != TO_WRITE)
		return false;
	p->folded = p->unfolded = *o;
	p->folded.outputs = p->unfolded.outputs = (strings){ 0 };
	vec_each(path, &o->outputs) {
		bool is_limited = output_format_for(*path, o->extrae)->has_paraver_rows;

		vec_push(is_limited ? &p->folded.outputs : &p->unfolded.outputs, *path);
	}
	if (!p->folded.outputs.n || rows_wanted(p->model, o->all_threads) <= PARAVER_ROWS)
		return p->folded.outputs.n;
	if (!(p->unfolded.outputs.n || o->summary || o->baselines.n) || o->decoded_by_perf ||
	    !can_read_again(&o->inputs))
		return true;
	p->folded.summary = NO_SUMMARY;
	p->folded.baselines = (strings){ 0 };
	p->unfolded.text = false;
	p->options = &p->folded;
	return true;
}

static int open_outputs(struct pipeline *p)
{
	if (messages_on_inputs(&p->pass.sources) || find_user_events(p) ||
	    (p->cluster && cluster_open_views(p->cluster)))
		return -1;
	pass_open_views(&p->pass);

	bool is_limited = choose_limit(p);
	struct analysis_request request = { wanted_results(p), p->options->region,
					    p->options->region_nth, p->options->path_row };

	/* A prepass has found that row, and it has had no limit. */
	if (is_limited && rows_wanted(p->model, p->options->all_threads) > PARAVER_ROWS)
		request.path_row = 0;
	if (rows_assign(p->model, p->options->all_threads, is_limited))
		return -1;
	if (request.wants)
		p->analyses = analyses_open(p->model, request);
	if (!writes(p))
		return 0;
	vec_each(path, &p->options->outputs) {
		const struct output_format *format = output_format_for(*path, p->options->extrae);
		struct output *output = format->open(
			*path,
			&(struct output_context){ p->model, &p->results->prepass,
						  &p->results->tables, p->options->command });

		if (!output)
			return -1;
		p->model->timeline.takes_annotations |= format->takes_annotations;
		p->model->timeline.takes_schedule |= format->takes_schedule;
		p->model->timeline.takes_envelopes |= format->takes_envelopes;
		vec_push(&p->outputs, output);
		if (output->write)
			vec_push(&p->model->timeline.stream.outputs, output);
	}
	return 0;
}

static bool goes_on(struct pass *pass)
{
	const struct pipeline *p = container_of(pass, struct pipeline, pass);
	u64 done = 0, total = 0;

	vec_each(source, &pass->sources) {
		done += (*source)->done;
		total += (*source)->total;
	}
	if (!p->options->text || !isatty(p->out))
		diag_progress("converting", done, total);
	return !p->text.failed;
}

static void print_event(struct pass *pass, const struct step *step)
{
	text_print(&container_of(pass, struct pipeline, pass)->text, step);
}

static int convert_together(struct pipeline *p)
{
	struct timeline *timeline = &p->model->timeline;

	pass_fix_origin(&p->pass);
	pass_open_timeline(&p->pass, timeline->stream.outputs.n && p->options->jobs > 1);
	pass_run(&p->pass);
	pass_end(&p->pass, p->pass.reached);
	views_finish(p->model);
	return timeline_close(timeline);
}

static int convert(struct pipeline *p)
{
	struct model *model = p->model;

	text_start(&p->text, p->out, model, p->options->stacks);

	int err = p->cluster ? cluster_convert(p->cluster) : convert_together(p);

	cluster_free(p->cluster);
	p->cluster = NULL;
	diag_progress_end();
	if (!err && model->timeline.muted && !model->timeline.ended)
		err = fail(
			"--time begins after the recording has ended\n  It counts from the start of the trace, as --summary does.");
	vec_each(source, &p->pass.sources)
		if (p->analyses && (*source)->damaged)
			analyses_add_damaged_input(p->analyses, (*source)->name);
	if (!err && p->pass.show && !p->text.lines && selection_is_set(model->selection))
		diag_warn("no event is in the part that was chosen");
	if (!err && p->analyses)
		p->results->tables = analyses_finish(p->analyses);
	return text_finish(&p->text) ?: err;
}

static int print_summary(const struct pipeline *p)
{
	buffer text = { 0 };

	if (p->options->summary == SUMMARY_JSON)
		tables_as_json(&p->results->tables, &text);
	else if (p->options->summary)
		tables_as_text(&p->results->tables,
			       p->options->summary == SUMMARY_FULL ? TEXT_IN_FULL : TEXT_IN_SHORT,
			       &text);
	else if (p->options->baselines.n)
		tables_as_text(&p->results->tables, TEXT_OF_CHANGES, &text);

	int err = write_all(p->out, text.at, text.n);

	vec_free(&text);
	return err ? fail("cannot write to standard output: %s", strerror(errno)) : 0;
}

static void keep_prepass(const struct pipeline *p)
{
	struct tables *tables = &p->results->tables;
	struct prepass *prepass = &p->results->prepass;

	prepass->trail = tables->trail;
	tables->trail = NULL;
	prepass->duration = tables->duration;
	for (size_t i = 0; i < MIN(tables->slowest.n, PREPASS_SLOWEST); i++)
		vec_push(&prepass->focus, tables->slowest.at[i]);
	vec_each(example, &tables->examples)
		if (example->end)
			vec_push(&prepass->focus, *example);
	for (size_t i = PREPASS_SLOWEST; i < tables->slowest.n; i++)
		vec_push(&prepass->focus, tables->slowest.at[i]);
}

/* That run publishes the files of both. It would only repeat this one's warnings. */
static int write_rest(struct pipeline *p)
{
	context_current()->diag.muted = true;

	int err = pipeline_run(&p->unfolded, TO_WRITE_REST, p->out, p->results);

	context_current()->diag.muted = false;
	return err;
}

static int publish(struct pipeline *p)
{
	struct pipeline_results *results = p->results;
	bool leaves_rest = p->options == &p->folded;

	context_current()->diag.muted = false;
	if (p->options->baselines.n)
		results->judgement =
			compare_runs(&results->baseline, &results->tables, &p->options->comparison);
	vec_each(output, &p->outputs)
		if ((*output)->finish(*output))
			return -1;
	if (leaves_rest ? write_rest(p) : print_summary(p) || atomic_files_publish())
		return -1;
	if (p->outputs.n && p->purpose == TO_WRITE)
		messages_on_views(p->model, p->options);
	vec_each(output, &p->outputs)
		if (!p->options->quiet)
			messages_on_output(*output,
					   output_format_for((*output)->path, p->options->extrae),
					   p->model);
	if (p->analyses && !leaves_rest && !p->options->summary && !p->options->baselines.n &&
	    !p->options->quiet)
		messages_on_finding(&p->results->tables);
	return 0;
}

static int run(struct pipeline *p)
{
	const struct report_options *options = p->options;
	bool draws = options->outputs.n || options->summary || options->baselines.n || !writes(p);

	if (draws)
		add_views(p);
	pass_init(&p->pass);
	if (open_sources(p, draws))
		return -1;
	if (!draws)
		pass_open_views(&p->pass);
	else if (open_outputs(p))
		return -1;
	if (convert(p))
		return -1;
	if (p->purpose == TO_LOOK_AHEAD)
		keep_prepass(p);
	if (p->purpose == TO_LOOK_AHEAD || p->purpose == TO_FIND_REGION)
		return 0;
	if (messages_on_loss(p->model, &p->pass.sources, options->strict))
		return -1;
	return writes(p) ? publish(p) : 0;
}

static void release(struct pipeline *p, bool published)
{
	cluster_free(p->cluster);
	analyses_free(p->analyses);
	vec_each(output, &p->outputs)
		(*output)->release(*output, published);
	atomic_files_discard();
	pass_free(&p->pass);
	vec_free(&p->pass.settings.views);
	vec_free(&p->pass.settings.events);
	vec_free(&p->outputs);
	vec_free(&p->folded.outputs);
	vec_free(&p->unfolded.outputs);
}

static struct pass_settings settings_of(const struct report_options *o, bool has_events)
{
	return (struct pass_settings){
		o->inputs,
		o->programs,
		{ .formats = o->formats,
		  .perf = o->perf_engine ? o->perf : NULL,
		  .decoded_by_perf = o->decoded_by_perf,
		  .needs_program = o->outputs.n && !o->programs.n },
		o->selection,
		.symfs = o->symfs,
		.keeps_mangling = o->no_demangle,
		.anonymize = o->anonymize,
		.has_events = has_events && o->events.n,
	};
}

int pipeline_run(const struct report_options *options, enum purpose purpose, int out,
		 struct pipeline_results *results)
{
	struct pipeline p = { options, purpose, results, out, .model = &p.pass.model };

	p.pass.settings = settings_of(options, writes(&p));
	p.pass.show = options->text && writes(&p) ? print_event : NULL;
	p.pass.goes_on = goes_on;
	tables_free(&results->tables);

	int err = run(&p);

	release(&p, !err);
	pool_close();
	return err;
}
