/* Draws what the matcher finds: messages as arrows, and who depends on whom as annotations. */
#pragma once

#include "model/matching/matcher.h"

struct flights {
	struct match_listener listener;
	struct matcher matcher;
	struct timeline *timeline;
	bool hides_ranks; /* a thread that calls MPI has no row, so nobody can be said to wait for
			     it */
	u64 unmatched_sends, unmatched_receives, backwards;
};

void flights_open(struct flights *f, struct model *model);
/* Ends what is still in flight, and warns of what could not be matched. */
void flights_finish(struct flights *f);
