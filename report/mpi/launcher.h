/* Joins the job that the launcher has started, through the library that fits its MPI. */
#pragma once

#include "report/mpi/abi/library.h"

/*
 * Leaves @team as it is if there is no job. @library is set once MPI has been started, also if it
 * then returns -1 after reporting an error.
 */
int launcher_join(struct team *team, const struct team_library **library);
