/* Polls the kernel's own accounts while the recording is on: which ones, of whom, and how often. */
#pragma once

#include "record/accounts/quotas.h"
#include "record/accounts/run_delays.h"
#include "record/accounts/steal.h"
#include "record/perf/plan.h"

/* Times are by CLOCK_MONOTONIC. */
struct accounts {
	struct output *output; /* whose programs are the roots of the processes that are polled */
	struct run_delays run_delays;
	struct quotas quotas;
	struct steal steal;
	bool sees_processes, wants_run_delays;
	bool polls_rarely; /* the recording would show the recorder's own wake-ups as noise */

	struct map processes; /* the pids of the last poll, so that orphans stay known */
	size_t roots_taken;
	bool on, needs_baseline;
	u64 began, polled_at;
	u64 last_cost, all_cost; /* the CPU time of the polls */
};

/* Call it before the first Clocks record, and before the program runs. */
void accounts_open(struct accounts *a, const struct plan *plan, struct output *output);

/* Call them when the recording has been switched on, and before it is switched off. */
void accounts_resume(struct accounts *a);
void accounts_pause(struct accounts *a);

/* When accounts_poll() should next be called, if it cannot wait for a tick; or else U64_MAX. */
u64 accounts_due(const struct accounts *a, u64 tick_ns);
/* Polls, unless the last poll was too costly for another so soon. */
void accounts_poll(struct accounts *a);

/* For a process that joins the program and is still held. */
void accounts_add_process(struct accounts *a, s32 pid);
/* For a process that has ended, and is not yet reaped. */
void accounts_end_process(struct accounts *a, s32 pid);

/* Takes the last readings, and writes all that was kept back. */
void accounts_finish(struct accounts *a);
void accounts_close(struct accounts *a);
