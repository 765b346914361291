/* The stages of a part, in their order. */
#pragma once

#include "report/cluster/parts.h"

enum stage_name {
	STAGE_IDENTIFY, /* this one has a part for each input, and finds its node */
	STAGE_OPEN, /* the first pass */
	STAGE_OPEN_VIEWS,
	STAGE_RUN, /* the second pass */
	STAGE_END,
	STAGE_RENUMBER,
	STAGES
};

extern const struct stage stages[STAGES];
