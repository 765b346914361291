/* The one part of pt-report-mpi that knows MPI's ABI. It is a library, built once for each MPI. */
#pragma once

#include "report/cluster/team.h"

struct team_library {
	/* Starts MPI, and fills in all of @team but its guard. MPI ends the job on any error. */
	void (*join)(struct team *team);
	void (*leave)(void);
};

extern const struct team_library ptprv_team;
