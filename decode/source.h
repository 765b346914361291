/*
 * An input of any format. Opening it is the first pass; then it yields its events in time order.
 *
 * Until its settle() returns, a source may read and extend the model: it adds nodes, CPUs, classes
 * and rows, and shows its threads to model/thread_scan.h.
 *
 * From then on it only yields events, and may be any distance ahead of the model. next() writes
 * nothing in the model, and reads only what no longer changes: the name, flags, fields and `occurs`
 * of classes; a node's clock, and which CPUs it has; the ids of a thread and of its process. It may
 * put pointers to threads, lanes, arrows and names into its events, but does not look at their
 * state. It never asks who runs on a CPU, who has a tid now, what was lost, or what time it is. An
 * event that depends on any of that is yielded with `unresolved` set, and model/resolve/ completes
 * it.
 *
 * next() does use the current context, to intern strings, release mapped pages and warn.
 */
#pragma once

#include "lib/formats/mpi_steps.h"
#include "lib/formats/side.h"
#include "model/model.h"

/* A step of MPI, or with a kind of 0 the end of a region, which may be a call's return. */
struct timed_step {
	struct thread *thread;
	u64 time;
	struct mpi_step step;
};

struct step_reader {
	/* Gives them in time order. Returns false after the last. */
	bool (*next)(struct step_reader *self, struct timed_step *next);
	void (*close)(struct step_reader *self);
};

/* What a recording says of its parallel job. Only one of several inputs is asked. */
struct source_ranks {
	VEC(struct side_program) list;
	const char *job; /* interned, or NULL */
	u64 session; /* the same in all files of one perf, or 0 */
};

struct source {
	/* Returns the next event, or NULL at the end. It and its data last until the next call. */
	const struct event *(*next)(struct source *self);
	void (*close)(struct source *self);

	/* Called once every node's threads are known, and before next(). May be NULL. */
	void (*settle)(struct source *self);
	/* Converts a time of the node's clock to the input's own. NULL if they are the same. */
	u64 (*own_time)(const struct source *self, u64 node_time);
	/* Between settle() and next(): a reader of its steps of MPI, or NULL. May be NULL. */
	struct step_reader *(*read_steps)(const struct source *self);
	/* Called after the last event of all sources, to warn of what was wrong. May be NULL. */
	void (*conclude)(struct source *self);

	const char *path; /* as the user gave it */
	const char *name; /* for messages */
	struct node *node;
	u64 done, total; /* for the progress bar */
	u64 timed_events; /* a lower bound on the events that have a time */
	u64 first_time, last_time; /* of the events that have a time, by the node's clock */
	u64 first_pt_time; /* of the events in its PT, which those two leave out; or 0 */
	u64 late_start; /* when its recording begins, if the program was running by then; else 0 */
	const char *untimed; /* why some events have no time, or NULL */
	const struct stored_accounts *accounts; /* that were read beside its events, or NULL */
	struct source_ranks ranks;
	bool damaged; /* a warning has said how */
};

typedef VEC(struct source *) source_list;

/* Makes @source a further source of @other's recording, with the same name, node and start. */
static inline void source_put_beside(struct source *source, const struct source *other)
{
	source->path = other->path;
	source->name = other->name;
	source->node = other->node;
	source->late_start = other->late_start;
	source->first_time = U64_MAX;
}

/* What the user has said about how to read the inputs. The strings outlive the sources. */
struct source_settings {
	const char *formats; /* a recording or a tracefs with tracepoint formats, or NULL */
	const char *perf; /* the perf that is to decode PT, or NULL for our own decoder */
	const char *decoded_by_perf; /* the input whose PT payloads come on stdin, or NULL */
	bool needs_program; /* a trace is to be drawn, and the user has not named the program */
};

/*
 * Which tracepoint formats have been found safe to give to libtraceevent. Each check takes a
 * fork(), which costs more with each input that is open, so all nodes in a process share the
 * results.
 */
struct checked_formats {
	pthread_mutex_t lock;
	struct map results; /* by a checksum of the text */
};

#define NO_CHECKED_FORMATS ((struct checked_formats){ PTHREAD_MUTEX_INITIALIZER })

/* What a format needs to open its inputs. */
struct opening {
	const strings *inputs; /* of all formats */
	struct source_settings settings;
	struct model *model;
	source_list *sources; /* so far; the caller closes them all, also after a failure */
	struct checked_formats *checked;
};

struct source_format {
	/* Tells by the content whether an input is of this format. */
	bool (*recognises)(const char *path);
	/* Adds sources for all inputs of the format. Returns -1 after reporting an error. */
	int (*open)(const struct opening *opening, const strings *paths);
	/* As source_identify(). May be NULL. */
	bool (*identify)(const char *path, struct node_identity *identity);
};

/*
 * Reads just enough of an input to tell its node. Returns false if that takes more, or if the input
 * can be read only once, or only together with others.
 */
bool source_identify(const char *path, struct node_identity *identity);

/* Whether an input can be read only once. */
bool source_is_stream(const char *path);
/* When an input was written, or else the present. */
time_t source_date(const char *path);

/* Opens every input, and completes the model's threads. Returns -1 after reporting an error. */
int sources_open(const struct opening *opening);
void sources_close(source_list *sources);
