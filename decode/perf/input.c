#include "decode/perf/input.h"

#include "decode/perf/describe.h"
#include "decode/perf/end.h"
#include "decode/perf/pt/engine.h"
#include "decode/perf/same_node.h"
#include "decode/perf/scan.h"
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
	bool is_part = perfdata_is_part(&in->file);

	in->accounts =
		(struct stored_accounts){ &in->source, in->side.mapping, .lacks_start = is_part,
					  .lacks_end = is_part || in->side.open_ended };
	stored_accounts_scan(&in->accounts, in->side.records);
}

static void note_ranks(struct perf_input *in)
{
	struct source_ranks *ranks = &in->source.ranks;
	struct bytes records = in->side.records, payload;

	for (u32 type; side_next_in(in->side.mapping, &records, &type, &payload);) {
		struct side_program program;

		if (type != SIDE_PROGRAM || payload.size < sizeof(program))
			continue;
		bytes_copy(&program, sizeof(program), payload);
		if (program.rank >= 0)
			vec_push(&ranks->list, program);
	}
	ranks->job = perf_side_fact(&in->side, "job");
	ranks->session = perf_side_number(&in->side, "event-id");
}

static void note_first_pt_time(struct source *source, const struct aux *aux)
{
	vec_each(queue, &aux->queues)
		if ((*queue)->first_time)
			source->first_pt_time =
				MIN(source->first_pt_time ?: U64_MAX, (*queue)->first_time);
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
	if (opening->inputs->n > 1 || opening->model->relay)
		note_ranks(in);
	if (in->aux)
		note_first_pt_time(&in->source, in->aux);
	open_marks(in, opening->sources);
	open_accounts(in);
	end_open(opening->sources, &in->source, perf_side_last_number(&in->side, "stopped"));
	return polled_open(opening->sources, &in->source, in->side.records, in->side.mapping);
}

static int open_inputs(const struct opening *opening, const strings *paths)
{
	perf_input_list inputs = { 0 };
	int err = 0;

	for (size_t i = 0; i < paths->n && !err; i++) {
		struct perf_input *in = NEW(struct perf_input);

		in->source = (struct source){ merge_next, close_input, .path = paths->at[i] };
		in->parser = (struct parser){ .source = &in->source,
					      .formats = formats_new(opening->checked) };
		in->losses.source = &in->source;
		vec_push(opening->sources, &in->source);
		vec_push(&inputs, in);
		err = open_input(opening, in);
	}
	if (!err)
		err = same_node_compare(&inputs, opening->sources);
	vec_free(&inputs);
	return err;
}

/* In a pipe's layout, the host's name is among the records. */
static bool identify(const char *path, struct node_identity *identity)
{
	struct source source = { .path = path, .name = path };
	struct perf_side side = { 0 };
	struct attrs attrs = { 0 };
	struct perfdata file;
	bool is_known = !perfdata_open(&file, path) && !file.is_pipe &&
			!attrs_read(&attrs, &file) && !perf_side_find(&side, &source, &file);

	if (is_known)
		*identity =
			perf_identity(&file, attrs.all.n ? &attrs.all.at[0]->perf : NULL, &side);
	perf_side_free(&side);
	attrs_free(&attrs);
	perfdata_close(&file);
	return is_known;
}

const struct source_format format_perf = { .identify = identify, .open = open_inputs };
