/* The perf command for a plan. */
#pragma once

#include "record/perf/plan.h"

/*
 * Builds the command, which the caller frees. @program is the text of the held program's pid, which
 * perf follows unless the plan has another target.
 */
strings command_build(const struct plan *plan, const char *output, const char *program);

/* Prints a command on standard output, quoted for a shell. */
void command_print(const strings *argv);
