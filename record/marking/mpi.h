/* --mpi: has the program load the library that marks MPI's calls. */
#pragma once

#include "record/job/job.h"
#include "record/marking/marks.h"

/* Adds to the program's @environment. Returns -1 after saying why the library cannot be loaded. */
int mpi_prepare(strings *environment, const struct job *job);

/* Once the program has ended, warns if its calls or their arguments were not recorded. */
void mpi_finish(const struct marks *marks);
