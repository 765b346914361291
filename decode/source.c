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

bool source_is_stream(const char *path)
{
	struct stat st;

	return streq(path, "-") ||
	       (!stat(path, &st) && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode));
}

bool source_identify(const char *path, struct node_identity *identity)
{
	/* A descriptor's name means nothing to another process. */
	if (skip_prefix(path, "/proc/") || skip_prefix(path, "/dev/fd/") ||
	    streq(path, "/dev/stdin") || source_is_stream(path))
		return false;

	const struct source_format *format = format_of(path);

	return format->identify && format->identify(path, identity);
}

time_t source_date(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 ? st.st_mtime : time(NULL);
}

int sources_open(const struct opening *opening)
{
	const strings *inputs = opening->inputs;
	int err = 0;

	opening->model->date = source_date(inputs->at[0]);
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

void sources_close(source_list *sources)
{
	vec_each(source, sources) {
		vec_free(&(*source)->ranks.list);
		(*source)->close(*source);
	}
	vec_free(sources);
}
