/* One conversion, from its inputs to its outputs. */
#pragma once

#include "decode/options.h"

/* Returns -1 after reporting an error; earlier outputs are then untouched. */
int report_run(const struct report_options *options);
