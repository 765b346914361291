/* The sentences that head a comparison, and the judgement of --fail-above. */
#include "lib/diag.h"
#include "report/compare/comparison.h"

#define REGIONS_TOLD 3
#define SECOND_CAUSE_SHARE 0.25
#define NOISE_SHARE 0.5 /* of a change: if more may be noise, the change does not fail */
#define MANY_TIMES 100
#define ROUNDING 1e-9

static const char *in_words(double before, double after)
{
	if (after >= MANY_TIMES * before)
		return intern_format("slower by %s", SPAN(after - before));
	if (after >= 3 * before)
		return intern_format("%.1f times as slow", after / before);
	return intern_format("%.0f%% %s", 100 * fabs(after - before) / before,
			     after > before ? "slower" : "faster");
}

static void add(struct table *table, const char *what, const char *name, const char *text)
{
	table_add(table, cell_text(what), cell_text(name), cell_text(text));
}

/* Gives the main causes as a clause, and in @side who has changed. */
static const char *run_causes(const struct run_comparison *c, const char **side)
{
	static const char *const sides[] = { [SIDE_PROGRAM] = ", and the program changed",
					     [SIDE_SURROUNDINGS] = ", and its surroundings changed",
					     [SIDE_EITHER] = "" };
	const struct change_cause *told[2] = { 0 };
	double all = run_change(c);
	size_t n = 0;

	vec_each(cause, &c->causes)
		if (n < COUNT(told) && cause->ns / all > (n ? SECOND_CAUSE_SHARE : 0))
			told[n++] = cause;
	*side = "";
	if (!n)
		return "";
	*side = sides[told[0]->side];
	if (n == 1)
		return intern_format(": %s %s", share_in_words(told[0]->ns / all), told[0]->text);
	if (told[0]->side == SIDE_EITHER || told[1]->side == SIDE_EITHER)
		*side = "";
	else if (told[0]->side != told[1]->side)
		*side = ", and both the program and its surroundings changed";
	return intern_format(": %s of it %s, and %s %s", SPAN(told[0]->ns), told[0]->text,
			     SPAN(told[1]->ns), told[1]->text);
}

/* Causes may cancel out. This is the largest, or the largest that goes against a change of @ns. */
static const char *hidden_cause(const struct run_comparison *c, double ns)
{
	vec_each(cause, &c->causes) {
		if (cause->ns * ns > 0)
			continue;
		if (cause->significance != SIGNIFICANT ||
		    fabs(cause->ns) < SECOND_CAUSE_SHARE * fabs(ns))
			break;
		return intern_format(", though %s was %s: %s", SPAN(cause->ns),
				     cause->ns > 0 ? "lost" : "gained", cause->text);
	}
	return "";
}

static const char *run_verdict(const struct run_comparison *c, enum significance significance)
{
	const char *times =
		intern_format("%s against %s", SPAN(c->elapsed[AFTER]), SPAN(c->elapsed[BEFORE]));
	const char *change = in_words(c->elapsed[BEFORE], c->elapsed[AFTER]);
	const char *side, *causes = run_causes(c, &side);

	if (run_cut_short(c))
		return intern_format("the runs cannot be compared, since %s is cut short: %s",
				     run_cut_short(c), times);
	if (significance == SIGNIFICANT)
		return intern_format("the run is %s, %s%s%s%s%s", change, times,
				     *machine_doubt(c) ? "" : side, causes,
				     hidden_cause(c, run_change(c)), machine_doubt(c));
	if (significance == CANNOT_TELL)
		return intern_format(
			"the run is %s, %s%s; but a single run cannot tell that from chance",
			change, times, causes);
	return intern_format("the run has not changed significantly: %s%s", times,
			     hidden_cause(c, 0));
}

static const char *region_name(const struct change *region)
{
	const char *source = region->in[region->in[AFTER].is_there].source;

	return intern_format("\"%s\"%s%s", region->name, source ? " of " : "", source ?: "");
}

static const char *region_doubt(const struct change *region)
{
	const struct measure *before = &region->in[BEFORE], *after = &region->in[AFTER];

	if (region->significance == SIGNIFICANT)
		return "";
	if (!isnan(before->error + after->error))
		return "; but its instances vary too much to tell that from chance";
	if (fmax(before->count, after->count) <= row_number(after->row, "threads"))
		return "; but a single instance cannot tell that from chance";
	return "; but so few instances cannot tell that from chance";
}

static const char *region_verdict(const struct run_comparison *c, const struct change *region)
{
	const struct measure *before = &region->in[BEFORE], *after = &region->in[AFTER];

	if (!before->is_there || !after->is_there)
		return intern_format("%s is %s %s", region_name(region),
				     after->is_there ? "new, and takes" : "gone, and took",
				     SPAN(change_of(region)));

	const char *counts = before->count == after->count || isnan(before->count)
				     ? ""
				     : intern_format(" in all, with %.0f instances against %.0f",
						     after->count, before->count);

	return intern_format("%s is %s%s, %s%s", region_name(region),
			     in_words(before->value, after->value), counts, region_cause(c, region),
			     region_doubt(region));
}

/* The system's noise and the waits for others, whom noise may have hit, are left out. */
static struct measure without_noise(struct measure measure)
{
	measure.value = known_or(row_number(measure.row, "quiet_ns"), measure.value);
	measure.error = known_or(row_number(measure.row, "quiet_error_ns"), measure.error);
	measure.batches = row_text(measure.row, "quiet_batches");
	return measure;
}

static bool is_above(const struct run_comparison *c, double before, double after)
{
	return after > before && after / before - 1 + ROUNDING >= c->settings->fail_above;
}

/* What the causes with that key, or all, have added if they may be noise that is to be ignored. */
static double possible_noise(const struct run_comparison *c, const char *key)
{
	double ns = 0;

	vec_each(cause, &c->causes)
		if (cause->may_be_noise && (!key || streq(cause->key, key)))
			ns += fmax(cause->ns, 0);
	return c->settings->ignores_noise ? ns : 0;
}

/* Returns whether it fails. */
static bool tell_of_slower(const struct run_comparison *c, struct table *table, const char *name,
			   const char *subject, const struct measure in[RUNS],
			   enum significance significance, bool may_be_noise)
{
	const char *text =
		intern_format("%s is %s%s, which is above %g%%", subject,
			      in_words(in[BEFORE].value, in[AFTER].value),
			      c->settings->ignores_noise ? " without the system's noise" : "",
			      100 * c->settings->fail_above);

	if (significance && may_be_noise) {
		diag_warn("%s, but that may be an effect of the noise, and so does not fail\n"
			  "  A run on a quieter machine can tell.",
			  text);
		return false;
	}
	if (significance == SIGNIFICANT)
		add(table, "failure", name, text);
	else if (significance == CANNOT_TELL || !name)
		diag_warn(
			"%s, but that may be chance, and so does not fail\n"
			"  A marked region that runs five times or more has a spread, which may tell. So may a longer run.",
			text);
	return significance == SIGNIFICANT;
}

/* A region that has more instances, or fewer and larger ones, has not become slower. */
static bool region_fails(const struct run_comparison *c, struct table *table,
			 const struct change *region)
{
	struct measure in[RUNS];

	for (int run = BEFORE; run < RUNS; run++)
		in[run] = c->settings->ignores_noise ? without_noise(region->in[run])
						     : region->in[run];

	/* Its waits are left out already. */
	double noise = possible_noise(c, "crowding") + possible_noise(c, "work");
	double cost = (in[AFTER].value - in[BEFORE].value) * in[AFTER].ns / region->in[AFTER].value;

	return is_above(c, in[BEFORE].value, in[AFTER].value) &&
	       is_above(c, in[BEFORE].value / in[BEFORE].count,
			in[AFTER].value / in[AFTER].count) &&
	       tell_of_slower(c, table, region->name, region_name(region), in,
			      instances_judge(c, in), noise > NOISE_SHARE * cost);
}

static bool run_fails(const struct run_comparison *c, struct table *table)
{
	struct measure in[RUNS] = { { .value = c->elapsed[BEFORE] },
				    { .value = c->elapsed[AFTER] } };
	bool is_quiet = c->settings->ignores_noise;

	if (is_quiet && !c->causes.n) {
		for (int run = BEFORE; run < RUNS; run++)
			in[run].value = fmax(in[run].value - noise_of(c->run[run]), 1);
	} else if (is_quiet) {
		in[BEFORE].value = fmax(in[BEFORE].value - noise_of(c->run[BEFORE]), 1);
		in[AFTER].value = in[BEFORE].value;
		vec_each(cause, &c->causes)
			in[AFTER].value += cause->side == SIDE_SURROUNDINGS ? 0 : cause->ns;
	}

	double change = in[AFTER].value - in[BEFORE].value;
	enum significance significance = run_judge(c, change, is_quiet);

	return is_above(c, in[BEFORE].value, in[AFTER].value) &&
	       tell_of_slower(c, table, NULL, "the run", in, significance,
			      significance == CANNOT_TELL &&
				      possible_noise(c, NULL) > NOISE_SHARE * change);
}

enum judgement verdicts_add(const struct run_comparison *c, struct table *verdicts)
{
	size_t told = 0;

	add(verdicts, "run", NULL, run_verdict(c, run_judge(c, run_change(c), false)));
	if (run_cut_short(c))
		return c->settings->fail_above < 0 ? JUDGED_FINE : NOT_JUDGED;
	vec_each(change, &c->changes)
		if (is_working_region(change) && change->significance && told++ < REGIONS_TOLD)
			add(verdicts, "region", change->name, region_verdict(c, change));
	if (c->settings->fail_above < 0)
		return JUDGED_FINE;

	bool fails = run_fails(c, verdicts);

	vec_each(change, &c->changes)
		if (is_working_region(change) && change->in[BEFORE].is_there)
			fails |= region_fails(c, verdicts, change);
	return fails ? JUDGED_SLOWER : JUDGED_FINE;
}
