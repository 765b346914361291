/* SPDX-License-Identifier: MIT */
/* The program's MPI library, which is known only at run time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Every argument of the calls that matter here is an integer, a handle or a pointer. */
typedef uintptr_t word;

/* MPI_COMM_WORLD, once library_start() has found it. Its size is 0 in an MPI that is not known. */
extern struct world {
	word handle;
	word self; /* MPI_COMM_SELF; 0 unless this is Open MPI or of MPICH's family */
	int rank, size;
} world;

/* MPI's own symbol, in whatever scope it was loaded; or NULL. */
void *library_find(const char *name);

/*
 * Call it after MPI_Init. It records the rank, and loads the library that reads arguments in this
 * MPI's ABI. Returns false if MPI has not started, or had started before.
 */
bool library_start(void);

bool library_has_readers(void);
/* That library's function for the call with this name, or NULL. */
void *library_reader(const char *name);

/* Tells the recorder an enum mpi_start. */
void library_note(unsigned what);

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}
