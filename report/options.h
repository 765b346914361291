/* pt-report's command line. */
#pragma once

#include "decode/clock/align.h"
#include "lib/usage.h"
#include "model/view.h"
#include "report/cluster/team.h"
#include "report/compare/compare.h"
#include "report/output/output.h"

enum summary {
	NO_SUMMARY,
	SUMMARY_TEXT,
	SUMMARY_FULL,
	SUMMARY_JSON
};

struct report_options {
	strings inputs, outputs, programs, events, baselines;
	struct compare_settings comparison;
	host_offsets offsets;
	VEC(struct view_entry) views;
	bool views_named; /* --views named those to draw, and not those to leave out */
	const char *symfs, *formats, *perf;
	const char *decoded_by_perf; /* the input whose PT payloads the extension sends to stdin */
	bool perf_engine;
	struct selection selection;
	const char *region;
	u64 region_nth; /* as in struct analysis_request */
	enum summary summary;
	bool some_views_only;
	bool draws_path, omits_path; /* the critical path */
	u32 path_row; /* as in struct analysis_request; --region sets it */
	bool text, stacks, no_demangle, extrae, all_threads, anonymize, strict, quiet;
	unsigned jobs;
	bool has_jobs; /* the user has said how many */
	const struct team *team;
	char *command; /* as in struct output_context */
};

/* The format that --summary=NAME asks for, or 0. */
enum summary summary_named(const char *name);

/* Returns OPTIONS_OK, or the status to exit with: after --help as after a mistake. */
int options_parse(struct report_options *o, int argc, char **argv);
void options_free(struct report_options *o);
