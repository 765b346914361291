/* An input of any format. Opening it is the first pass; then it yields its events in time order. */
#pragma once

#include "views/model/model.h"
#include "decode/options.h"

struct source {
	/* The next event, valid until the next call, or NULL at the end. */
	const struct event *(*next)(struct source *self);
	void (*close)(struct source *self);
	const char *name;
	struct node *node;
	u64 done, total; /* for the progress bar */
	u64 timed_events; /* at least; those that could be drawn */
	const char *untimed; /* why some events have no time, or NULL */
	bool damaged; /* a warning has said how */
};

/* Knows the format by the content. Returns NULL after reporting an error. */
struct source *source_open(const char *path, struct model *model,
			   const struct report_options *options);
