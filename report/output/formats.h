/* What -o can write. */
#pragma once

#include "report/analysis/summary.h"

/* What an earlier pass over the same inputs has found. */
struct prepass {
	u64 duration;
	VEC(struct interval) slowest;
};

struct output_context {
	const struct model *model;
	/* These are only for a format that looks ahead. The summary finishes before it does. */
	const struct prepass *prepass;
	const struct output *summary;
};

struct output_format {
	const char *suffix;
	/* Starts the file as a draft. Returns NULL after reporting an error. */
	struct output *(*open)(const char *path, const struct output_context *context);
	/* How to look at the result, as a name. */
	const char *(*advice)(const struct output *output);
	bool looks_ahead;
	bool takes_annotations;
};

/* By the end of a file's name, or NULL. */
const struct output_format *output_format_of(const char *path);

/* Appends the suffixes, for a message. */
void output_formats_print(buffer *out);
