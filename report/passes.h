/* Some options need to know the end before the beginning, and so read the inputs more than once. */
#pragma once

#include "report/options.h"

/* Returns -1 after reporting an error; earlier outputs are then untouched. */
int passes_run(struct report_options *options);
