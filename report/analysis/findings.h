/* The sentences that analyses offer as the headline, and the choice among them. */
#pragma once

#include "lib/mem.h"

/* Of two findings with the same cost, the kind that comes earlier here is chosen. */
enum finding_kind {
	FINDING_SLOW_INSTANCE, /* is chosen whatever the others cost */
	FINDING_NOISE,
	FINDING_SHARED_CPU,
	FINDING_IMBALANCE,
	FINDING_STALL,
};

struct finding {
	enum finding_kind kind;
	u64 cost_ns;
	const char *text; /* interned */
	/* It is too small to be chosen, but a later kind must still cost more than it. */
	bool minor;
};

struct findings {
	VEC(struct finding) all; /* in the order of their kinds */
};

void findings_add(struct findings *findings, struct finding finding);
/* The text of the headline, or NULL if nothing had a cost. */
const char *findings_top(const struct findings *findings);
void findings_free(struct findings *findings);
