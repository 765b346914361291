/* --openmp: has the program's runtime load the OMPT tool, and names the code that it reports. */
#pragma once

#include "record/files/output.h"
#include "record/marking/marks.h"

/* Adds what loads the tool to the program's @environment. Returns -1 if the tool was not built. */
int openmp_prepare(strings *environment);

/*
 * Warns of processes that kept libgomp, or if no runtime ran the tool. Stores each construct's
 * function and line as side data.
 */
void openmp_finish(const struct marks *marks, struct output *output, bool quiet);
