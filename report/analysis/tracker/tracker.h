/* The tracker follows the stream once for all analyses, and tells them the facts of facts.h. */
#pragma once

#include "report/analysis/tracker/facts.h"

struct links;
struct tracker;

/* The tracker's CPUs and other rows, in the order of the rows. vec_each() walks either array. */
struct tracked_rows {
	struct {
		const struct tracked_cpu *at;
		size_t n;
	} cpus;
	struct {
		const struct tracked_thread *at;
		size_t n;
	} threads;
	const struct elapsed *elapsed; /* as of the latest change of a thread's activity */
	struct links *links; /* see links.h; NULL unless the timeline takes links */
};

/* The model's rows must have been assigned. */
struct tracker *tracker_new(const struct model *model);
void tracker_free(struct tracker *tracker);

struct tracked_rows tracker_rows(const struct tracker *tracker);

/* Call it before the first record. Subscribers are told in the order in which they came. */
void tracker_subscribe(struct tracker *tracker, const struct callbacks *on, void *state);

/* For each of TYPE_SLOTS: not 0 if it or a subscriber may read events of such a type. */
const u8 *tracker_types(const struct tracker *tracker);

/* Takes the next records of the stream. @first is the ticket of the first. */
void tracker_follow(struct tracker *tracker, const struct record *records, size_t count,
		    ticket first);

/* Ends every state, interrupt, wait and instance at @end, and tells of each. */
void tracker_finish(struct tracker *tracker, u64 end);
