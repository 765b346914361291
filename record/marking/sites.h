/* Names the places in the program's code that the marks of --openmp and --mpi refer to. */
#pragma once

#include "record/files/output.h"

/* Stores each one's function and line, while the binaries are still those that ran. */
void sites_name(struct output *output);
