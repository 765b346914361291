/* --counter: reading counters now and then, into the side data. */
#pragma once

#include "record/counters/series.h"
#include "record/files/output.h"
#include "record/perf/plan.h"

/* A counter that is wanted, and what came of it. */
struct counter_request {
	struct counter counter;
	bool by_default, is_frequency;
	const char *place; /* where it is read, in words; NULL if nowhere */
	struct unavailable_reason reason; /* to all of it, or to some */
};

struct polling {
	const struct record_options *options;
	VEC(struct counter_request) requests;
	series_list series;
	struct output *output;
	int timer; /* call polling_tick() when this is readable */
	bool on;
	VEC(struct side_reading) readings; /* that are still to be written */
};

/* wishes.c. Returns -1 after reporting a name that means nothing. Call polling_close() anyway. */
int polling_choose(struct polling *p, const struct record_options *options);
/* Opens what it can of them, and the usual ones. @program is 0 if there is none. */
void polling_open(struct polling *p, const struct plan *plan, s32 program);
/* Says what is missing and why. Returns -1 if --require makes that an error. */
int polling_tell(const struct polling *p);
void polling_close(struct polling *p);

/* polling.c. It begins as paused. */
void polling_begin(struct polling *p, struct output *output);
void polling_resume(struct polling *p);
void polling_tick(struct polling *p);
/* Takes a last reading. */
void polling_pause(struct polling *p);
/* The same for good. The flight recorder writes nothing until then. */
void polling_finish(struct polling *p);
