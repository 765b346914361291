/* SPDX-License-Identifier: MIT */
/* Places in the program's code, as ids that mean the same in every process. */
#pragma once

#include <stdint.h>

/* A loaded file, and its segment that holds an address. */
struct object {
	uintptr_t address, bias, begin, end;
	const char *path; /* NULL if no file holds the address */
	uint64_t build_id;
};

struct object object_at(uintptr_t address);

/* The id of the DEFINE_CODE for the call that returns to the address @after, or 0. */
uint64_t code_of_call(uintptr_t after);
