/* What made an instance slower than the others of its name. */
#pragma once

#include "report/analysis/parts.h"

extern const struct item_name {
	const char *key, *title;
} item_names[ITEMS];

/* Typical is the mean of the others, without the slow ones. */
struct comparison {
	const struct family *family;
	const struct instance *instance;
	u64 median, excess, others;
	u64 totals[ITEMS];
	double typical[ITEMS];
};

/* Works out the members after the excess. */
void comparison_fill(struct comparison *c);

struct share {
	const char *who;
	u64 amount;
	double typical;
};

typedef VEC(struct share) share_list;

/* Those with a hand in an item, by how much more they had than is typical. The caller frees. */
share_list shares_in(const struct summary *s, const struct comparison *c, enum item item);
/* The first of those, or NULL. */
const char *foremost(const struct summary *s, const struct comparison *c, enum item item);
/* What more is known of a part, in words, or NULL. */
const char *details_of(const struct summary *s, const struct comparison *c, enum item part);

struct cause {
	const char *key, *who, *text;
	u64 ns;
};

/* Waiting for others, or else the part that grew most; and by how much. */
struct cause cause_of(const struct summary *s, const struct comparison *c);
