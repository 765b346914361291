#include "decode/source.h"

#include <sys/stat.h>
#include <time.h>

#include "model/thread_scan.h"

extern const struct source_format format_perf, format_nanos6, format_gpu;

/*
 * The formats are opened in this order, since a later one ties itself to the nodes of the earlier
 * ones. An input that no format recognises is taken for perf's.
 */
static const struct source_format *const formats[] = { &format_perf, &format_nanos6, &format_gpu };

static const struct source_format *format_of(const char *path)
{
	for (size_t i = 1; i < COUNT(formats); i++)
		if (formats[i]->recognises(path))
			return formats[i];
	return formats[0];
}

int sources_open(const struct opening *opening)
{
	const strings *inputs = opening->inputs;
	struct stat st;
	int err = 0;

	opening->model->date = stat(inputs->at[0], &st) == 0 ? st.st_mtime : time(NULL);
	for (size_t i = 0; i < COUNT(formats) && !err; i++) {
		strings paths = { 0 }; /* does not own the strings */

		vec_each(path, inputs)
			if (format_of(*path) == formats[i])
				vec_push(&paths, *path);
		err = paths.n ? formats[i]->open(opening, &paths) : 0;
		vec_free(&paths);
	}
	if (err)
		return err;
	vec_each(node, &opening->model->nodes)
		thread_scan_finish(*node);
	vec_each(source, opening->sources)
		if ((*source)->settle)
			(*source)->settle(*source);
	return 0;
}
