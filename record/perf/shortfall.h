/* Tells the user where a plan falls short of what was asked for, and how to get the rest. */
#pragma once

#include "record/perf/plan.h"

/* Returns -1, after saying why, if nothing can be recorded or something required cannot. */
int shortfall_check(const struct plan *plan);

/* Warns of what the recording will cost the program, or hold against the user's wish. */
void shortfall_warn(const struct plan *plan);
/* Says what is missing, and warns. */
void shortfall_report(const struct plan *plan);
