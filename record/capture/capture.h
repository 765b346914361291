/* The part of a session during which perf runs: switching it on and off, and finishing its file. */
#pragma once

#include "record/host/clocks.h"
#include "record/counters/polling.h"
#include "record/marking/marks.h"
#include "record/files/output.h"
#include "record/perf/perf.h"

struct capture {
	const struct record_options *options;
	struct plan plan;
	struct output output;
	struct perf perf;
	struct clocks clocks;
	struct side_clocks
		first_clocks; /* from before perf starts, so that rates are known at once */
	struct marks marks;
	struct polling polling;
	VEC(s32) programs; /* pids */

	bool on, was_on, was_paused;
	u64 on_since, on_for; /* ns */
	bool over, failed, keep_folder;
};

/* Call once perf has started. Adds to what the program's @environment needs. */
void capture_begin(struct capture *c, strings *environment);

void capture_add_program(struct capture *c, s32 pid, s32 rank);

void capture_resume(struct capture *c);
void capture_pause(struct capture *c);

/* Call twice a second: that is how much a crash may cost. */
void capture_tick(struct capture *c);

/* Whether it has reached --max-size. perf watches its own file, but knows nothing of the marks. */
bool capture_is_full(const struct capture *c);

/* Stops perf, completes the file and reports on it. Only the first call does anything. */
void capture_finish(struct capture *c);

/* The same while the program runs on: the trace ends now, however late perf stops. */
void capture_cut_short(struct capture *c);
