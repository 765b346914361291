/* --mpi: has the program load the library that marks MPI's calls. */
#pragma once

#include "lib/mem.h"

/*
 * Adds to the program's @environment. @is_rank tells that a launcher started pt-record. Returns -1
 * after saying why the library cannot be loaded.
 */
int mpi_prepare(strings *environment, bool is_rank);
