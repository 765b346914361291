/* What pt-report and pt-report-mpi do with their command line. */
#pragma once

#include "report/cluster/team.h"

/* Returns the status to exit with. @team is NULL for a process on its own; else all of it call. */
int command_run(int argc, char **argv, const struct team *team);
