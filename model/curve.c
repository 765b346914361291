#include "model/curve.h"

#define FARTHEST_NS 4e18

static double rate_between(const struct knot *a, const struct knot *b)
{
	return (double)(b->to - a->to) / (double)(b->from - a->from);
}

void curve_add(struct curve *curve, u64 from, u64 to)
{
	struct knot knot = { from, to }, *last = curve->knots.n ? vec_last(&curve->knots) : NULL;

	if (last && (from <= last->from || to <= last->to))
		return;
	if (last)
		last->rate = rate_between(last, &knot);
	curve->outer_rate = last ? rate_between(curve->knots.at, &knot) : 1;
	vec_push(&curve->knots, knot);
}

static u64 scale(u64 ns, double rate)
{
	return (s64)MIN((double)ns * rate + 0.5, FARTHEST_NS);
}

u64 curve_at(struct curve *curve, u64 from)
{
	if (unlikely(!curve->knots.n))
		return from;

	const struct knot *knot = &curve->knots.at[curve->latest], *last = vec_last(&curve->knots);

	if (unlikely(from < knot->from || (knot < last && from >= knot[1].from))) {
		curve->latest = (vec_count_upto(&curve->knots, from, from) ?: 1) - 1;
		knot = &curve->knots.at[curve->latest];
	}
	if (from < knot->from)
		return knot->to - MIN(knot->to, scale(knot->from - from, curve->outer_rate));
	if (knot == last)
		return knot->to + scale(from - knot->from, curve->outer_rate);
	return knot->to + MIN(scale(from - knot->from, knot->rate), knot[1].to - knot->to);
}

struct curve curve_inverse(const struct curve *curve)
{
	struct curve inverse = { 0 };

	vec_each(knot, &curve->knots)
		curve_add(&inverse, knot->to, knot->from);
	inverse.outer_rate = 1 / curve->outer_rate;
	return inverse;
}

void curve_chain(struct curve *curve, struct curve *next)
{
	struct curve both = { 0 }, back = curve_inverse(curve);
	const struct knot *bend = next->knots.at, *end = bend + next->knots.n;

	vec_each(knot, &curve->knots) {
		for (; bend < end && bend->from < knot->to; bend++)
			curve_add(&both, curve_at(&back, bend->from), bend->to);
		curve_add(&both, knot->from, curve_at(next, knot->to));
	}
	for (; bend < end; bend++)
		curve_add(&both, curve_at(&back, bend->from), bend->to);
	both.outer_rate = curve->outer_rate * next->outer_rate;
	vec_free(&back.knots);
	vec_free(&curve->knots);
	*curve = both;
}
