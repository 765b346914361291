/* Reads the open counters at intervals, into the side data. */
#pragma once

#include "record/counters/request.h"
#include "record/files/output.h"

struct polling {
	const struct counter_settings *settings;
	series_list *series;
	struct output *output;
	int timer; /* call polling_tick() when this is readable */
	bool on;
	VEC(struct side_reading) readings; /* not yet written */
};

/* Call this before the counters are opened, since they may use up all descriptors. */
void polling_open(struct polling *p, struct counter_requests *requests, struct output *output);
/* Describes the open series in the side data. Polling stays paused. */
void polling_begin(struct polling *p);
void polling_resume(struct polling *p);
/* Reads every series, if the interval is over. */
void polling_tick(struct polling *p);
/* Takes a last reading, and stops the timer. */
void polling_pause(struct polling *p);
/* Pauses for good, and writes the readings that a flight recorder has kept. */
void polling_finish(struct polling *p);
void polling_close(struct polling *p);
