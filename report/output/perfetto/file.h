/*
 * A file in one of Perfetto's formats. Those have names in place of numbers, and the names are
 * whole only once the timeline is closed. So the stream waits on disk, and is written in one go at
 * the end.
 */
#pragma once

#include "report/output/output.h"
#include "report/output/replay.h"
#include "report/output/sink.h"

struct perfetto_file {
	struct output output;
	const struct model *model;
	struct replay replay;
	struct sink sink;
	u64 origin;
	/* Turns the replay into the sink's bytes. Returns -1 after reporting an error. */
	int (*write)(struct perfetto_file *self);
};

/* As struct output_format's open() and advice(). */
struct output *perfetto_file_open(const char *path, const struct output_context *context,
				  int (*write)(struct perfetto_file *file));
const char *perfetto_file_advice(const struct output *output);
