/* Those whom a finding blames, each with an amount, and a phrase that accounts for them all. */
#pragma once

#include "lib/map.h"
#include "lib/mem.h"

struct culprit {
	const char *name; /* interned */
	double amount;
};

/* All zeros is an empty one. */
struct blame {
	VEC(struct culprit) culprits;
	struct map places; /* by name, from 1 */
	double total;
};

/* Adds to the amount of @name, which is interned. Does nothing for an amount of 0. */
void blame_add(struct blame *blame, const char *name, double amount);

/*
 * "a" if nobody else matters, and otherwise like "a (60%), b (30%) and 7 more (10%)". It is NULL if
 * there is nobody. Leaves @blame empty.
 */
const char *blame_take_text(struct blame *blame);

/* What comes before item @index of @count in a list like "a, b and c". */
static inline const char *list_joint(size_t index, size_t count)
{
	if (!index)
		return "";
	return index + 1 == count ? " and " : ", ";
}
