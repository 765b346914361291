/* The finding on which factor limits scaling, and which code is behind it. */
#pragma once

#include "report/analysis/mpi/factors.h"

/* Call it after the tables of MPI's calls, and after the findings on waiting and serial time. */
void limit_add_finding(const struct factors *f, const struct usage *usage, struct results *results);
