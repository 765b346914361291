/* Which counters are read and where, and why others cannot be. */
#pragma once

#include "record/counters/counter.h"
#include "record/counters/series.h"
#include "record/host/host.h"
#include "record/host/reason.h"
#include "record/process/target.h"

struct counter_settings {
	strings names; /* of --counter */
	u64 interval_ns;
	bool with_power; /* read energy and frequency too, where the host has them */
	bool required; /* a named counter that cannot be read in full is an error */
	bool flight; /* keep only the latest readings, and write them at the end */
};

/* A counter that is wanted, and what came of it. */
struct counter_request {
	struct counter counter;
	bool by_default, is_frequency;
	const char *place; /* where it is read, in words; NULL if nowhere */
	struct unavailable_reason reason; /* why it is not read, or not everywhere */
};

struct counter_requests {
	const struct counter_settings *settings;
	VEC(struct counter_request) all;
	series_list series; /* what has been opened */
};

/* Where counters are to be opened. */
struct counter_scope {
	const struct host *host;
	const struct target *target;
	s32 program; /* the command's pid, or 0 */
	bool has_pt; /* Intel PT is recorded, and gives the frequency */
};

/*
 * Resolves the names in @settings, with the help of the program @perf. Returns -1 after reporting
 * a bad name. Call counter_requests_close() in either case.
 */
int counter_requests_resolve(struct counter_requests *requests,
			     const struct counter_settings *settings, const char *perf);
/* Adds the default counters, and opens as much of each counter as the host allows. */
void counter_requests_open(struct counter_requests *requests, const struct counter_scope *scope);
/* Says which named counters are missing, and why. Returns -1 if they are required. */
int counter_requests_report(const struct counter_requests *requests);
void counter_requests_close(struct counter_requests *requests);
