/* SPDX-License-Identifier: MIT */
/* Places in the program's code, as ids that mean the same in every process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Takes any address in the runtime, and returns the path that it was loaded by. */
const char *sites_prepare(const void *in_runtime);

/*
 * The id of the call that returns to @address. Where that is NULL or the runtime's own, it is the
 * program's innermost call whose frame lies below @limit, if that is not NULL. 0 if there is none.
 */
uint64_t site_of(const void *address, const void *(*limit)(void));

/* Whether @address is in a function of the runtime that tries a lock without waiting. */
bool site_tries_lock(const void *address);
