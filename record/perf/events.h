/*
 * The events of a running perf, reached through its descriptors. perf reads a command only after a
 * round in which all its buffers were empty, and a storm of events leaves it no such round.
 */
#pragma once

#include <sys/types.h>

#include "lib/map.h"
#include "lib/mem.h"

enum event_role {
	EVENT_RECORDS = 1, /* a pause switches it off */
	EVENT_TRACKS_SWITCHES, /* a dummy that has switch records besides names and mappings */
};

/* All zeros is a perf whose events are unknown. */
struct perf_events {
	u64 first_id; /* the kernel's, which no other event of this boot has */
	struct map roles; /* by id; only the events that have one */
	VEC(struct event_descriptor) descriptors; /* found when they are first needed */
};

/* Learns the events from the header of the file that perf is writing. */
void perf_events_read(struct perf_events *events, const char *path);

enum switched {
	SWITCHED_NONE, /* no event has the role, or perf is out of reach, as it is under sudo */
	SWITCHED_SOME,
	SWITCHED_ALL
};

/* Switches the events that have a @role on or off. */
enum switched perf_events_switch(struct perf_events *events, pid_t perf, enum event_role role,
				 bool on);

void perf_events_free(struct perf_events *events);
