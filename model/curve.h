/* One clock as a function of another: straight between knots, and never falling. */
#pragma once

#include "lib/mem.h"

struct knot {
	u64 from, to;
	double rate; /* up to the next */
};

struct curve {
	VEC(struct knot) knots;
	double outer_rate; /* before the first knot and after the last */
	size_t latest; /* the knot that was last used */
};

/* Appends a knot, unless it fails to rise in both clocks. The outer rate becomes the whole's. */
void curve_add(struct curve *curve, u64 from, u64 to);

/* Without knots it changes nothing. What would fall before 0 is 0. */
u64 curve_at(struct curve *curve, u64 from);
struct curve curve_inverse(const struct curve *curve);

/* Makes @curve lead on through @next. */
void curve_chain(struct curve *curve, struct curve *next);
