/* The two passes over some inputs: those of a whole conversion, or those of one node of a cluster.
 */
#pragma once

#include "decode/accounts/annotator.h"
#include "decode/clock/merger.h"
#include "model/resolve/queue.h"
#include "views/user_event.h"

struct pass_settings {
	strings inputs, programs;
	struct source_settings sources;
	struct selection selection;
	VEC(struct view_entry) views;
	VEC(struct user_event_spec) events; /* known only after the first pass */
	const char *symfs;
	bool keeps_mangling, anonymize;
	bool has_events; /* there will be some */
};

struct pass {
	struct pass_settings settings; /* which it does not own */
	struct model model;
	source_list sources;
	struct aligner aligner;
	u64 origin; /* of the trace, or 0 if that is its first event */
	u64 reached; /* the trace's time at the latest event */

	/* Either may be NULL. The second is asked now and then. */
	void (*show)(struct pass *self, const struct step *step);
	bool (*goes_on)(struct pass *self);

	struct annotator annotator;
	struct merger merger;
	struct event_queue resolved;
	u64 events;
};

/* Gives the model its hooks and views. The settings are in place. */
void pass_init(struct pass *p);
/* The first pass, up to the survey of the nodes. Returns -1 after reporting an error. */
int pass_open(struct pass *p, struct checked_formats *checked);
/* Opens the views, with those of the settings' events. The nodes are in order. */
void pass_open_views(struct pass *p);

/*
 * Nodes that are converted apart cannot wait for each other's first events. So a trace of several
 * nodes' recordings begins when the first pass says that the first of them does.
 */
void pass_fix_origin(struct pass *p);
/* Opens the timeline on the selected time. The rows and the outputs are in place. */
void pass_open_timeline(struct pass *p, bool threaded);
/* The second pass. It stops once the selected time is over. */
void pass_run(struct pass *p);
/* Ends the nodes at @end, which is at or after their last event. The timeline stays open. */
void pass_end(struct pass *p, u64 end);

void pass_free(struct pass *p);
