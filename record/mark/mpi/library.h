/* SPDX-License-Identifier: MIT */
/* The program's MPI library, which is known only at run time. */
#pragma once

#include <stdint.h>

/* Every argument of the calls that matter here is an integer, a handle or a pointer. */
typedef uintptr_t word;

/* MPI's own symbol, in whatever scope it was loaded; or NULL. */
void *library_find(const char *name);

/* Call after MPI_Init, and before MPI_Finalize: tell the rank, and meet the others. */
void library_greet(void);
void library_take_leave(void);
