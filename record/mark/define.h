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

/*
 * The same for a name whose id is used at once, by this thread alone. A flight recorder writes over
 * such names as it does over marks, so that ever new texts do not fill the memory.
 */
uint64_t define_name_for_now(const char *text);

/* Writes a definition under an id that the caller chose. Returns whether there was room. */
_Bool define_as(uint64_t id, const struct meaning *meaning);
