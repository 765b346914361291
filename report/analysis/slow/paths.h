/* Compares a slow instance with a typical one by call path. */
#pragma once

#include "report/analysis/slow/comparison.h"

/* The typical trees that have been built. All zeros but for the first two is none. */
struct path_finder {
	const struct trace *trace;
	double sample_ns;
	struct map by_region;
};

/* Sets the paths of a comparison that is filled. */
void paths_find(struct path_finder *finder, struct comparison *c);
void path_finder_free(struct path_finder *finder);

/* Adds the table "slowest_paths", and rows to it. */
struct table *paths_add_table(struct tables *tables);
void paths_add_rows(struct table *table, u64 number, const struct comparison *c);

/* A clause on the site at which the instance slept longer than is typical, or "". */
const char *paths_blocking_site(const struct trace *trace, const struct comparison *c);
