#include "decode/perf/input.h"

#include <sys/stat.h>

#include "decode/perf/formats.h"

static void close_input(struct source *source)
{
	struct perf_input *in = container_of(source, struct perf_input, source);

	vec_each(entry, &in->cursors)
		free(entry->item);
	vec_free(&in->cursors);
	vec_free(&in->runs);
	vec_free(&in->clocks);
	vec_free(&in->occupants);
	aux_free(in);
	decoded_free(in);
	losses_free(in);
	formats_free(in->formats);
	attrs_free(&in->attrs);
	mapping_close(&in->side_file);
	perfdata_close(&in->file);
	free(in);
}

struct source *perf_input_open(const char *path, struct model *model,
			       const struct report_options *options)
{
	struct perf_input *in = NEW(struct perf_input);
	struct stat st;

	in->source = (struct source){ .next = perf_next, .close = close_input };
	in->model = model;
	in->formats = formats_new();
	if (!model->date)
		model->date = stat(path, &st) == 0 ? st.st_mtime : time(NULL);

	int err = perfdata_open(&in->file, path);

	in->source.name = in->file.name;
	if (err || attrs_read(&in->attrs, &in->file) || perf_side_find(in, path) || perf_scan(in) ||
	    engine_run(in, path, options)) {
		close_input(&in->source);
		return NULL;
	}
	return &in->source;
}
