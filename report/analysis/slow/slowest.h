/* The slowest instances of all regions and tasks, each compared with a typical one of its name. */
#pragma once

#include "report/analysis/analysis.h"
#include "report/analysis/slow/region_stats.h"

/*
 * Adds the tables "slowest", "slowest_parts", "slowest_shares" and "slowest_paths", the instances'
 * intervals and call trees, and a finding for each instance that stands out.
 */
void slowest_tabulate(const struct region_set *regions, const struct trace *trace,
		      struct results *results);
