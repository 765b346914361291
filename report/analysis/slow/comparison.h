/* A slow instance beside a typical one, which is the mean of the instances that were not slow. */
#pragma once

#include "report/analysis/slow/region_stats.h"
#include "report/analysis/trace.h"

struct comparison {
	const struct region_stats *region;
	const struct slow_instance *instance;
	u64 median;
	u64 excess; /* of the instance's length over the median */

	/* comparison_fill() works out the rest. */
	u64 n_typical; /* how many instances the mean is of; may be 0 */
	u64 totals[ITEMS];
	double typical[ITEMS];
};

void comparison_fill(struct comparison *c);

/* How much of an item one system call, interrupt, process or function accounts for. */
struct share {
	const char *who;
	u64 amount;
	double typical;
	u64 key; /* in the ledger */
};

typedef VEC(struct share) share_list;

/* The known shares in an item, by how far they exceed the typical. The caller frees the list. */
share_list comparison_shares(const struct trace *trace, const struct comparison *c, enum item item);
/* The who of the first of those shares, or NULL if there is none or what is nobody's grew more. */
const char *comparison_top_who(const struct trace *trace, const struct comparison *c,
			       enum item item);
