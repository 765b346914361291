#include "decode/perf/input.h"
#include "decode/polled/polled.h"

#include "decode/perf/formats.h"
#include "lib/diag.h"

static void close_input(struct source *source)
{
	struct perf_input *in = container_of(source, struct perf_input, source);

	vec_each(entry, &in->cursors)
		free(entry->item);
	vec_free(&in->cursors);
	vec_free(&in->runs);
	vec_free(&in->pauses);
	vec_free(&in->edges);
	vec_free(&in->rings);
	vec_free(&in->occupants);
	aux_free(in);
	decoded_free(in);
	losses_free(in);
	formats_free(in->formats);
	borrow_free(in);
	attrs_free(&in->attrs);
	mapping_close(&in->side_file);
	mapping_close(&in->marks_file);
	perfdata_close(&in->file);
	free(in);
}

static int check_clock(const struct perf_input *in)
{
	enum host_clock shared = in->source.node->clock.id;

	if (in->clock == shared)
		return 0;
	return fail("%s is timed by %s, and an earlier input from its host by %s\n"
		    "  Convert them one at a time, or record both with the same -k.",
		    in->source.name, host_clock_names[in->clock], host_clock_names[shared]);
}

static int open_input(const struct opening *opening, const char *path)
{
	struct perf_input *in = NEW(struct perf_input);

	in->source = (struct source){ .next = perf_next, .close = close_input, .path = path };
	in->settings = opening->settings;
	in->model = opening->model;
	in->formats = formats_new();
	vec_push(opening->sources, &in->source);

	int err = perfdata_open(&in->file, path);

	in->source.name = in->file.name;
	err = err ?: attrs_read(&in->attrs, &in->file) ?: perf_side_find(in, path) ?: borrow_open(in);
	err = err ?: perf_scan(in) ?: check_clock(in) ?: engine_run(in, path);
	if (!err)
		perf_side_add_marks(in, opening->sources);
	return err ?: polled_open(opening->sources, &in->source, in->side, perf_side_mapping(in));
}

static int open_inputs(const struct opening *opening, const strings *paths)
{
	vec_each(path, paths)
		if (open_input(opening, *path))
			return -1;
	return siblings_compare(opening->sources);
}

const struct source_format format_perf = { .open = open_inputs };
