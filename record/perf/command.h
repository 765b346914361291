/* The perf command for a plan. */
#pragma once

#include "record/perf/plan.h"

/* @program is the word for the pid of the held program, which perf follows unless told otherwise.
 */
strings command_build(const struct plan *plan, const char *output, const char *program);

/* Prints it as a shell would take it. */
void command_print(const strings *argv);
