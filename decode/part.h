/* The options that select a part of a recording. Each returns OPTIONS_OK, or the status to exit
 * with. */
#pragma once

#include "decode/options.h"

int part_take_time(struct report_options *o, const char *text);
int part_take_cpus(struct report_options *o, const char *text);
int part_take_pids(struct report_options *o, const char *text);
int part_take_region(struct report_options *o, const char *text);
