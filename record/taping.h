/* The part of a session during which perf runs: switching it on and off, and finishing its file. */
#pragma once

#include "record/clocks.h"
#include "record/counters/polling.h"
#include "record/marks.h"
#include "record/output.h"
#include "record/perf.h"

struct taping {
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
void taping_begin(struct taping *t, strings *environment);

void taping_add_program(struct taping *t, s32 pid, s32 rank);

void taping_resume(struct taping *t);
void taping_pause(struct taping *t);

/* Call twice a second: that is how much a crash may cost. */
void taping_tick(struct taping *t);

/* Whether it has reached --max-size. perf watches its own file, but knows nothing of the marks. */
bool taping_is_full(const struct taping *t);

/* Stops perf, completes the file and reports on it. Only the first call does anything. */
void taping_finish(struct taping *t);

/* The same while the program runs on: the trace ends now, however late perf stops. */
void taping_cut_short(struct taping *t);
