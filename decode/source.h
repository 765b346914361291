/* An input of any format. Opening it is the first pass; then it yields its events in time order. */
#pragma once

#include "report/options.h"
#include "model/model.h"

struct source {
	/* The next event, valid until the next call, or NULL at the end. */
	const struct event *(*next)(struct source *self);
	void (*close)(struct source *self);

	/* These may be NULL. The first is called once every node's threads are known. */
	void (*settle)(struct source *self);
	u64 (*own_time)(const struct source *self, u64 node_time);
	void (*conclude)(struct source *self); /* after the last event of all sources */

	const char *path; /* as the user gave it */
	const char *name;
	struct node *node;
	u64 done, total; /* for the progress bar */
	u64 timed_events; /* at least; those that could be drawn */
	u64 first_time, last_time; /* of those, by the node's clock */
	u64 late_start; /* when its recording begins, if the program was running by then; else 0 */
	const char *untimed; /* why some events have no time, or NULL */
	bool damaged; /* a warning has said how */
};

typedef VEC(struct source *) source_list;

/* Makes @source, which has only its functions so far, a further one of @other's recording. */
static inline void source_put_beside(struct source *source, const struct source *other)
{
	source->path = other->path;
	source->name = other->name;
	source->node = other->node;
	source->late_start = other->late_start;
	source->first_time = U64_MAX;
}

/* What is being opened. */
struct opening {
	const struct report_options *options;
	struct model *model;
	source_list *
		sources; /* those of earlier formats; the caller closes all, also after a failure */
};

struct source_format {
	bool (*recognises)(const char *path); /* by its content */

	/* Adds sources for all inputs of the format. Returns -1 after reporting an error. */
	int (*open)(const struct opening *opening, const strings *paths);
};

extern const struct source_format format_perf, format_nanos6, format_gpu;

/* Opens every input, and completes the model's threads. Returns -1 after reporting an error. */
int sources_open(const struct opening *opening);
