#include "report/analysis/blame.h"

#include "lib/intern.h"

#define NAMED 6 /* at most */
#define NEGLIGIBLE 0.03 /* of the total */

void blame_add(struct blame *blame, const char *name, double amount)
{
	if (amount <= 0)
		return;
	if (!map_get(&blame->places, (uintptr_t)name)) {
		vec_push(&blame->culprits, (struct culprit){ name });
		map_put(&blame->places, (uintptr_t)name, blame->culprits.n);
	}
	blame->culprits.at[map_get(&blame->places, (uintptr_t)name) - 1].amount += amount;
	blame->total += amount;
}

static int by_amount(const void *pa, const void *pb)
{
	const struct culprit *a = pa, *b = pb;

	return COMPARE(b->amount, a->amount) ?: strcmp(a->name, b->name);
}

static const char *describe(const struct blame *blame)
{
	const struct culprit *culprits = blame->culprits.at;
	double rest = blame->total, negligible = NEGLIGIBLE * blame->total;
	size_t named = 0;
	buffer text = { 0 };

	while (named < MIN(blame->culprits.n, NAMED) && rest > negligible &&
	       (!named || culprits[named].amount > negligible))
		rest -= culprits[named++].amount;

	size_t more = rest > negligible ? blame->culprits.n - named : 0;

	if (named == 1 && !more)
		return culprits->name;
	for (size_t i = 0; i < named; i++)
		buffer_printf(&text, "%s%s (%.0f%%)", list_joint(i, named + !!more),
			      culprits[i].name, 100 * culprits[i].amount / blame->total);
	if (more)
		buffer_printf(&text, " and %s (%.0f%%)",
			      more == 1 ? culprits[named].name : intern_format("%zu more", more),
			      100 * rest / blame->total);

	const char *phrase = intern(buffer_text(&text));

	vec_free(&text);
	return phrase;
}

const char *blame_take_text(struct blame *blame)
{
	vec_sort(&blame->culprits, by_amount);

	const char *text = blame->culprits.n ? describe(blame) : NULL;

	vec_free(&blame->culprits);
	map_free(&blame->places);
	blame->total = 0;
	return text;
}
