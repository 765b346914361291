/* The options that select a part of a recording. */
#pragma once

#include "report/options.h"

/* Each returns OPTIONS_OK, or the status to exit with. */
int selection_take_time(struct report_options *o, const char *text);
int selection_take_cpus(struct report_options *o, const char *text);
int selection_take_pids(struct report_options *o, const char *text);
int selection_take_region(struct report_options *o, const char *text);

bool selection_is_set(const struct selection *selection);
/* Returns -1 after reporting a CPU or a process that the recording lacks. */
int selection_check(const struct model *model);
