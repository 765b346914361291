/*
 * The counters that a thread reads at the boundaries of its regions. A reading is sent just before
 * the boundary's mark. It is held back and given that mark's time, so that each count spans exactly
 * one stretch of a region.
 */
#pragma once

#include "model/resolve/queue.h"

struct readings {
	struct map classes; /* by the id of the counter */
	struct map held; /* by thread */
};

/* Adds a class to @node for the counter with this id, unless it has one. */
void readings_define(struct readings *readings, struct node *node, u64 id, const char *name);

/* Holds a reading of @like's thread. Returns false if the id is unknown, or too many are held. */
bool readings_hold(struct readings *readings, const struct event *like, u64 id, u64 increase);

/* Queues the readings that are held for @like's thread, at the time of @like. */
void readings_release(struct readings *readings, const struct event *like,
		      struct event_queue *queue);

void readings_free(struct readings *readings);
