/* The counters that pt-record polled, as a source. */
#pragma once

#include "decode/source.h"
#include "lib/mapping.h"

/*
 * Adds a source to @sources if the recording @beside has polled counters. @records are its side
 * data, and lie in @mapping. Returns -1 after reporting an error.
 */
int polled_open(source_list *sources, const struct source *beside, struct bytes records,
		struct mapping *mapping);
