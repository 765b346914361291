/* The counters that pt-record polled, as a source. */
#pragma once

#include "decode/source.h"
#include "lib/mapping.h"

/*
 * Adds one to @sources if the side data of the recording @beside has any. Its @records lie in
 * @mapping. Returns -1 after reporting an error.
 */
int polled_open(source_list *sources, const struct source *beside, struct bytes records,
		struct mapping *mapping);
