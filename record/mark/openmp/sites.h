/* SPDX-License-Identifier: MIT */
/* Finds the place in the program's code that a callback of the runtime is about. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Takes any address in the runtime, and returns the path that it was loaded by. */
const char *sites_prepare(const void *in_runtime);

/* Whether the process's calls to libgomp go through pt-record's switch. */
bool sites_use_switch(void);

/*
 * The id of the call that returns to @address, or 0. If @address is NULL or inside the runtime, the
 * stack is unwound to the program's innermost call. The search stops at the frame that @limit
 * returns, unless that is NULL.
 */
uint64_t site_of(const void *address, const void *(*limit)(void));

/* Whether @address is in a function of the runtime that tries a lock without waiting. */
bool site_tries_lock(const void *address);
