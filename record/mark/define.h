/* SPDX-License-Identifier: MIT */
/* Tells the recorder what ids stand for. */
#pragma once

#include "lib/formats/marks.h"

struct meaning {
	enum definition_kind kind;
	const char *text, *detail; /* either may be NULL */
	uint64_t numbers[4];
};

/*
 * Returns the id of @meaning, and writes the definition unless this process already has. Returns 0
 * with no recorder.
 */
uint64_t define(const struct meaning *meaning);

/* Writes a definition under an id that the caller chose. Returns whether there was room. */
_Bool define_as(uint64_t id, const struct meaning *meaning);
