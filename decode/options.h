/* pt-report's command line. */
#pragma once

#include "lib/usage.h"
#include "views/dispatch.h"

struct report_options {
	strings inputs, outputs, programs;
	view_list views;
	const char *symfs;
	bool text, all_threads, strict, quiet;
	unsigned jobs;
};

/* Returns OPTIONS_OK, or the status to exit with: after --help as after a mistake. */
int options_parse(struct report_options *o, int argc, char **argv);
void options_free(struct report_options *o);
