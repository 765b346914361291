/* One conversion, from its inputs to its outputs. */
#pragma once

#include "report/options.h"

/* What one pass is for, and what it leaves for the next. */
struct pass {
	bool is_prepass; /* which writes nothing, and fills in the rest */
	bool seeks_region;
	u64 instances; /* of that */
	struct interval found;
	struct prepass prepass;
};

/* Returns -1 after reporting an error; earlier outputs are then untouched. */
int report_run(const struct report_options *options, struct pass *pass);
