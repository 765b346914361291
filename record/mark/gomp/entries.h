/* SPDX-License-Identifier: MIT */
/* The functions that the switch exports, which entries.S defines. */
#pragma once

struct entry {
	void *target; /* where a call jumps; at first, to code that calls entry_bind() */
	const char *name, *version;
	void *in_libomp; /* NULL if libomp lacks the function in this version */
	void *last_resort; /* for code that comes when libomp is already running; may be NULL */
};

extern struct entry entries[], entries_end[];

/* Chooses the process's runtime if that is still open, and returns where the call is to go. */
void *entry_bind(struct entry *entry);
