/* --mpi: has the program load the library that marks MPI's calls. */
#pragma once

#include "record/job/job.h"
#include "lib/mem.h"

/* Adds to the program's @environment. Returns -1 after saying why it cannot. */
int mpi_prepare(strings *environment, const struct job *job);
