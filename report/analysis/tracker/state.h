/* The tracker's own state. tracker.c hands each record to cpus.c or to threads.c. */
#pragma once

#include "report/analysis/tracker/links.h"
#include "report/analysis/tracker/mpi.h"
#include "report/analysis/tracker/quotas.h"
#include "report/analysis/tracker/waits.h"

/* Most values are of types that nobody reads. These bits, for each slot of types, say who may. */
enum {
	TRACKED_ON_CPUS = 1,
	TRACKED_ON_THREADS = 2,
	SUBSCRIBED = 4
};

struct tracker {
	const struct model *model;
	struct subscribers to;
	u32 n_cpus, n_rows;
	struct tracked_cpu *cpus; /* by row */
	struct tracked_thread *threads; /* by row; the entries for the CPUs' rows are unused */
	struct quotas quotas;
	struct waits waits;
	struct mpi_tracker mpi;
	struct elapsed elapsed;
	struct links *links; /* or NULL */
	struct map open_states; /* the row of each state that is still open, by its ticket */
	struct map paused_tasks; /* see instances.h */
	u8 readers[TYPE_SLOTS];
};
