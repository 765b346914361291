#include "decode/source.h"

#include "decode/perf/input.h"

struct source *source_open(const char *path, struct model *model,
			   const struct report_options *options)
{
	return perf_input_open(path, model, options);
}
