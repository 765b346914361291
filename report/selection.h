/* The options that select a part of a recording. */
#pragma once

#include "report/options.h"

/* Each returns OPTIONS_OK, or the status to exit with. */
int part_take_time(struct report_options *o, const char *text);
int part_take_cpus(struct report_options *o, const char *text);
int part_take_pids(struct report_options *o, const char *text);
int part_take_region(struct report_options *o, const char *text);

bool part_is_chosen(const struct part *part);
/* Returns -1 after reporting a CPU or a process that the recording lacks. */
int part_check(const struct model *model);
