/* Every analysis. */
#pragma once

#include "report/analysis/analysis.h"

/* In the order of their tables in the summary, and ended by NULL. One may read the tables
 * of those before it. */
extern const struct analysis *const all_analyses[];
