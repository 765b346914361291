/*
 * Follows MPI's calls to their partners. It finds whom each call waited for, and when it would have
 * returned on an ideal network, which takes no time.
 */
#pragma once

#include "lib/spares.h"
#include "report/analysis/tracker/links.h"

struct mpi_tracker {
	const struct subscribers *to;
	struct links *links; /* or NULL */
	struct map threads; /* by row */
	struct map operations, meetings; /* by id */
	struct spares calls, flights;
	u64 ranks, bytes; /* of the send that is about to begin */
};

/* Takes a value of TYPE_MPI_CALL or TYPE_MPI_SITE. */
void mpi_take_value(struct mpi_tracker *t, struct tracked_thread *thread, const struct record *r);
void mpi_take_annotation(struct mpi_tracker *t, struct tracked_thread *thread,
			 const struct record *r);

/* Tells of all that is still open at @end, and gives each thread its ideal end. It may be repeated.
 */
void mpi_finish(struct mpi_tracker *t, u64 end);
