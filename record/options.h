/* pt-record's command line. */
#pragma once

#include "record/counters/request.h"
#include "record/perf/plan.h"

struct record_options {
	struct target target;
	struct job job; /* from the launcher's variables */
	struct plan_settings plan;
	struct counter_settings counters;
	const char *region_counters; /* a list of events, or NULL */

	const char *perf; /* the program to run */
	const char *output; /* may hold %h and %r */
	bool perf_names_files; /* perf adds the time to the output's name */
	const char *tmpdir, *recorder_cpus; /* NULL if not given */

	u64 delay_ns, duration_ns; /* 0 if not given */
	bool paused;
	bool takes_signals; /* SIGUSR1 and SIGUSR2 control the recording, and are not passed on */

	bool no_marks, openmp, mpi, sudo, probe, dry_run, quiet;
};

/* Returns OPTIONS_OK, or the status to exit with after --help or a mistake. */
int options_parse(struct record_options *o, char **argv);
void options_free(struct record_options *o);
