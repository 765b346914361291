/* What the variables of mpirun, srun and the like say of this process. */
#pragma once

#include "lib/base.h"

struct launch {
	const char *mpi; /* that the launcher goes with; NULL if no launcher has started a job */
	u64 rank;
	u64 size; /* 0 if the launcher does not say */
};

struct launch launch_find(void);
