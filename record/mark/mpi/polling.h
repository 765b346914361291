/* SPDX-License-Identifier: MIT */
/*
 * Makes one region of a loop around MPI_Test or MPI_Iprobe. A poll that finds nothing ends the
 * region only for now, and the next poll opens it again unless the thread has worked in between.
 */
#pragma once

#include "lib/formats/mpi_calls.h"
#include "record/mark/mpi/library.h"

/* Call it once MPI has started. Until then each poll is a region of its own. */
void polling_calibrate(void);

/* Begins a poll's region, or goes on with that of the poll before. */
void polling_begin(uint64_t name, const void *site);
/* Whether a poll with these @arguments has found nothing. */
bool polling_has_failed(enum mpi_call call, const word *arguments);
void polling_end_for_now(void);
