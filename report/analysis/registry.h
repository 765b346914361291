/* Every analysis. */
#pragma once

#include "report/analysis/analysis.h"

/* In the order of their tables in the summary, and ended by NULL. */
extern const struct analysis *const all_analyses[];
