/* The part of a session during which perf runs: switching it on and off, and finishing its file. */
#pragma once

#include "record/accounts/accounts.h"
#include "record/counters/polling.h"
#include "record/files/output.h"
#include "record/host/clocks.h"
#include "record/marking/marks.h"
#include "record/perf/perf.h"
#include "record/process/namespaces.h"

struct capture_settings {
	struct output_settings output;
	bool paused, delayed; /* either one begins the recording paused */
	bool openmp, mpi, quiet;
};

struct capture {
	/* The caller fills in these three, and the marks' counters, before capture_open(). */
	struct capture_settings settings;
	struct plan plan;
	struct counter_requests counters;

	struct output output;
	struct perf perf;
	struct clocks clocks;
	/* Read before perf starts, so that even a short recording knows the clocks' rates. */
	struct side_clocks first_clocks;
	struct marks marks;
	struct polling polling;
	struct accounts accounts;
	struct namespaces namespaces;
	struct binding_watch binding_watch;
	u64 strayed_until; /* the program has kept to its binding since then; or 0 */

	bool started; /* perf has started */
	bool on, was_on, was_paused;
	u64 on_since, on_for; /* ns */
	u64 pause_asked_at; /* when the program wants the coming pause to have begun, or 0 for now
			     */
	bool cut_short; /* the recording ends while the program runs on */
	bool over, failed, keep_folder, warned_of_late_pause;
};

/*
 * Starts perf and opens the counters, with nothing recording yet, and gives the output its name.
 * @program is the held program, or 0. Returns -1 after an error. Call capture_close() anyway.
 */
int capture_open(struct capture *c, pid_t program);

/* Begins to record, unless the settings say to wait. Adds to the program's @environment. */
void capture_begin(struct capture *c, strings *environment);

/*
 * Each does nothing if the recording is already in that state, or is over. A pause does not wait
 * for perf, and a resumption only for a while.
 */
void capture_resume(struct capture *c);
void capture_pause(struct capture *c);

/* Call it after perf has answered, which may complete a resumption. */
void capture_follow_perf(struct capture *c);

/* Adds the held program of a rank to a node's recording. @capture is a struct capture. */
void capture_add_rank(void *capture, s32 pid, s32 rank);
/* Notes how the program or a rank ended. Call it before the process is reaped. */
void capture_end_program(void *capture, s32 pid, s32 rank, int status);

/* Has perf write its buffers. Call it twice a second, which is all that a crash may then lose. */
void capture_tick(struct capture *c);

/* Whether --max-size is reached. perf watches its own file, but knows nothing of the marks. */
bool capture_is_full(const struct capture *c);

/* Stops perf, completes the file and reports on it. Only the first call does anything. */
void capture_finish(struct capture *c);
/* Finishes while the program runs on. The trace ends now, however late perf stops. */
void capture_cut_short(struct capture *c);

/* Frees what capture_open() and capture_begin() made. */
void capture_close(struct capture *c);
