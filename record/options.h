/* pt-record's command line. */
#pragma once

#include "lib/formats/groups.h"
#include "record/job/job.h"

#define CPU_NUMBERS 65536

struct record_options {
	const char *const *command; /* NULL if there is none */
	const char *output, *perf;
	const char *all_outputs; /* a shell's pattern for those of the whole job, or NULL */
	struct job job;
	strings counters; /* to poll */
	u64 counter_interval; /* ns */

	/* What to follow. With none of these, it is the command. */
	bool all_cpus;
	const char *cpus;
	strings target; /* perf's words for -p, -t or -u */
	VEC(s32) pids;

	group_set wanted, required;
	group_set named; /* by --with or --only */
	bool require_all;
	strings events; /* the user's own */
	strings perf_words; /* passed through in their order, -e among them */
	const char *buffers; /* -m */
	u64 sample_hz; /* or 0 */
	const char *region_counters; /* a list, or NULL */

	u64 delay_ns, duration_ns, max_size; /* 0 if not given */
	bool paused, flight, takes_signals;
	const char *tmpdir, *recorder_cpus;

	bool perf_names_files; /* adding the time to the output's name */

	bool no_marks, openmp, mpi, sudo, probe, dry_run, quiet;
};

/* Returns OPTIONS_OK, or the status to exit with: after --help as after a mistake. */
int options_parse(struct record_options *o, char **argv);
void options_free(struct record_options *o);

static inline bool options_ask_for_cpus(const struct record_options *o)
{
	return o->all_cpus || o->cpus;
}
