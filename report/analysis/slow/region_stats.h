/* What is kept of all instances of a region or task that have one name and one source. */
#pragma once

#include "lib/batches.h"
#include "lib/sketch.h"
#include "report/analysis/path/chain.h"

#define SLOWEST_KEPT 5

struct slow_instance {
	struct interval span;
	struct bookmark bookmark;
	u64 work_began; /* as its thread had it then */
	struct map ledger;
};

/* What a comparison with another run needs. */
struct spread_of_runs {
	struct batches durations;
	struct batches quiet; /* the same without noise and waits for others */
	double quiet_ns;
};

/* Of all instances together. */
struct region_sums {
	struct map ledger;
	struct map rows; /* on which they ended, if tables are wanted */
	struct spread_of_runs *repeats; /* NULL unless tables are wanted */
};

struct region_stats {
	u32 name; /* an id for timeline_name() */
	u32 source; /* the same for "file:line"; 0, which is named NULL, if there is none */
	enum instance_kind kind;
	bool is_wait;
	struct sketch durations;
	u64 self_ns; /* of their total, the time outside nested instances of the same kind */
	struct region_sums *sums; /* NULL while one instance is all there is */
	VEC(struct slow_instance) slowest; /* the slowest first */
};

/* All zeros but for the trace is an empty set. */
struct region_set {
	const struct trace *trace;
	struct map by_construct;
	VEC(struct region_stats *) all; /* in the order in which their first instances ended */
};

/* Counts an instance that has ended. */
void region_set_add(struct region_set *set, const struct instance *instance);
void region_set_free(struct region_set *set);

/* The ledger of all its instances together. */
static inline const struct map *region_ledger(const struct region_stats *region)
{
	return region->sums ? &region->sums->ledger : &region->slowest.at->ledger;
}

/* These two are known only where tables are wanted. */
struct spread_of_runs region_spread(const struct region_stats *region);
size_t region_threads(const struct region_stats *region);

/* What interrupts, other processes and the quota have of a ledger. */
u64 ledger_noise(const struct map *ledger);

/* "region", "task" or "waiting". */
const char *region_kind_name(const struct region_stats *region);
