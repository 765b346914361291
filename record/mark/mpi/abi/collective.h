/* SPDX-License-Identifier: MIT */
/* Collectives as steps. */
#pragma once

#include "record/mark/mpi/abi/operation.h"

struct collective {
	enum mpi_shape shape;
	int root;
	uint64_t sent, received; /* bytes, by this rank */
};

/*
 * Marks a collective on @comm, which may be NULL. @handle is its request, or NULL if it is
 * blocking.
 */
void collective_mark(struct communicator *comm, struct collective what, const MPI_Request *handle);
