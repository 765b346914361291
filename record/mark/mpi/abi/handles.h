/* SPDX-License-Identifier: MIT */
/*
 * Finds what is known of one of MPI's handles. Several things may have the same handle: MPI gives
 * one to all requests that are complete from the start, and another thread may get a handle again
 * before the thread that has freed it is back. The caller holds the lock.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The first member of whatever is in a table. */
struct held {
	struct held *next;
	uintptr_t handle;
	uint64_t serial; /* from when it was added */
};

/* All zeros is an empty table. */
struct handles {
	struct held **buckets;
	size_t count, size;
};

/* Returns 0 if there is no memory. */
int handles_add(struct handles *table, struct held *held, uintptr_t handle);
/* The latest thing with this handle that was there at the serial number @then, or NULL. */
void *handles_find(const struct handles *table, uintptr_t handle, uint64_t then);
void handles_remove(struct handles *table, struct held *held);
