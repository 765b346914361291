/* --openmp: has the program's runtime load the OMPT tool, and names the code that it reports. */
#pragma once

#include "record/marking/marks.h"
#include "record/files/output.h"

/* Adds what loads the tool to the program's @environment. Fails if it was not built. */
int openmp_prepare(strings *environment);

/* Says how it went, and stores the function and line of each construct as side data. */
void openmp_finish(const struct marks *marks, struct output *output, bool quiet);
