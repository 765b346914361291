/* SPDX-License-Identifier: MIT */
/* The program's MPI library, which is known only at run time. */
#pragma once

#include <stdint.h>

/* Every argument of the calls that matter here is an integer, a handle or a pointer. */
typedef uintptr_t word;

/* MPI's own symbol, in whatever scope it was loaded; or NULL. */
void *library_find(const char *name);

/*
 * Records the rank. If extra barriers are allowed, times some, from which pt-report aligns the
 * nodes' clocks.
 */
void library_after_init(void);
/* Times the barriers again, which gives the clocks' drift. */
void library_before_finalize(void);
