/*
 * The stream, kept on disk for an output that needs labels, which are whole only once the timeline
 * is closed. It comes back with every state and arrow complete.
 */
#pragma once

#include "model/timeline/stream.h"

struct replay {
	const char *name; /* for messages */
	int fd;
	u64 count;
};

/* Each function that can fail reports why and returns -1. */
int replay_open(struct replay *replay, const char *name);
int replay_keep(struct replay *replay, const struct record *records, size_t count);
/* Calls @visit for every record in order, until it fails. */
int replay_run(const struct replay *replay,
	       int (*visit)(void *context, const struct record *record), void *context);
void replay_close(struct replay *replay);
