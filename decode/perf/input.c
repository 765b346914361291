#include "decode/perf/input.h"

#include "decode/perf/end.h"
#include "decode/perf/pt/engine.h"
#include "decode/perf/same_node.h"
#include "decode/perf/scan.h"
#include "decode/perf/several_runs.h"
#include "decode/polled/polled.h"

static void close_input(struct source *source)
{
	struct perf_input *in = container_of(source, struct perf_input, source);

	merge_free(&in->merge);
	runs_free(&in->runs);
	pauses_free(&in->pauses);
	aux_free(in->aux);
	decoded_free(in->decoded);
	losses_free(&in->losses);
	parser_free(&in->parser);
	perf_side_free(&in->side);
	perfdata_close(&in->file);
	free(in);
}

static bool has_untimed_event(const struct attrs *attrs)
{
	vec_each(attr, &attrs->all)
		if (!((*attr)->perf.sample_type & PERF_SAMPLE_TIME))
			return true;
	return false;
}

/* Takes PT's payloads from perf script, if the user has asked for that. */
static int let_perf_decode(struct perf_input *in, const struct source_settings *settings)
{
	bool is_started =
		settings->decoded_by_perf && streq(in->source.path, settings->decoded_by_perf);

	if (!is_started && !(settings->perf && in->aux && in->parser.payloads[PT_PTWRITE]))
		return 0;
	in->decoded = decoded_new(in->aux);

	const struct engine engine = { &in->source, in->aux, in->decoded,
				       has_untimed_event(&in->parser.attrs) };

	return is_started ? engine_listen(&engine)
			  : engine_run(&engine, settings->perf, in->file.file);
}

static void open_marks(struct perf_input *in, source_list *sources)
{
	struct mark_reader *reader = perf_side_open_marks(&in->side, sources);
	struct event_class *ptwrite = in->parser.payloads[PT_PTWRITE];

	in->marks_in_pt = reader;
	if (ptwrite)
		ptwrite->mark_reader = reader;
}

/* Each file of a `perf record --switch-output` has the side data of the whole recording. */
static void open_accounts(struct perf_input *in)
{
	static const char option[] = "--switch-output";
	struct bytes words = in->file.features[FEATURE_CMDLINE];
	bool is_part = words.size && memmem(words.at, words.size, option, strlen(option));

	in->accounts =
		(struct stored_accounts){ &in->source, in->side.mapping, .lacks_start = is_part,
					  .lacks_end = is_part || in->side.open_ended };
	stored_accounts_scan(&in->accounts, in->side.records);
}

static int open_input(const struct opening *opening, struct perf_input *in)
{
	int err = perfdata_open(&in->file, in->source.path);

	in->source.name = in->file.name;
	if (err || attrs_read(&in->parser.attrs, &in->file) ||
	    perf_side_find(&in->side, &in->source, &in->file) ||
	    fallback_formats_open(&in->parser.fallback, opening->settings.formats) ||
	    perf_scan(in, opening) || let_perf_decode(in, &opening->settings))
		return -1;
	open_marks(in, opening->sources);
	open_accounts(in);
	end_open(opening->sources, &in->source, perf_side_last_number(&in->side, "stopped"));
	return polled_open(opening->sources, &in->source, in->side.records, in->side.mapping);
}

static int open_inputs(const struct opening *opening, const strings *paths)
{
	struct checked_formats checked = { 0 };
	perf_input_list inputs = { 0 };
	int err = 0;

	for (size_t i = 0; i < paths->n && !err; i++) {
		struct perf_input *in = NEW(struct perf_input);

		in->source = (struct source){ merge_next, close_input, .path = paths->at[i] };
		in->parser =
			(struct parser){ .source = &in->source, .formats = formats_new(&checked) };
		in->losses.source = &in->source;
		vec_push(opening->sources, &in->source);
		vec_push(&inputs, in);
		err = open_input(opening, in);
	}
	if (!err)
		err = same_node_compare(&inputs, opening->sources);
	if (!err)
		several_runs_check(&inputs, opening->model);
	checked_formats_free(&checked);
	vec_free(&inputs);
	return err;
}

const struct source_format format_perf = { .open = open_inputs };
