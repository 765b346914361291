/* Tells a change from chance. docs/comparing.md gives the rules in words. */
#include "lib/batches.h"
#include "report/compare/comparison.h"

#define ERRORS 4 /* standard errors. There are many tests, and a run's own spread is too kind */
#define PAIRED_MARGIN 2 /* so that pairs which agree by chance decide nothing */
#define LEAST_CHANGE                                                                \
	0.05 /* two runs of one program differ so much in ways that no spread shows \
	      */
#define CLEAR_CHANGE 0.2 /* even a single measurement shows this much */
#define CLEAR_CHANGE_ON_CPU (1.0 / 3) /* a CPU that others share varies in its speed */
#define LEAST_RUN_NS 5e6 /* starting a process varies by that */
#define LEAST_OF_RUN 0.02 /* of the elapsed time, for a single measurement */
#define LEAST_REGION_OF_RUN 0.005 /* the same for instances, unless they have changed clearly */
#define LEAST_REGION_NS 1e6
#define LEAST_FACTOR 0.05

static size_t read_batches(const char *text, double sums[BATCHES])
{
	size_t n = 0;

	for (char *end; text && *text && n < BATCHES; text = end)
		sums[n++] = strtod(text, &end);
	return n;
}

/* Instances may differ by design. What two runs have in common there is no chance. */
static double error_of_change(const struct measure in[RUNS])
{
	double error = hypot(in[BEFORE].error, in[AFTER].error), sums[RUNS][BATCHES];
	size_t n = read_batches(in[BEFORE].batches, sums[BEFORE]);

	if (!n || in[BEFORE].count != in[AFTER].count ||
	    read_batches(in[AFTER].batches, sums[AFTER]) != n)
		return error;
	return fmin(error, PAIRED_MARGIN * batches_paired_error(sums[BEFORE], sums[AFTER], n));
}

enum significance instances_judge(const struct run_comparison *c, const struct measure in[RUNS])
{
	double change = fabs(in[AFTER].value - in[BEFORE].value);
	double least = change < 2 * CLEAR_CHANGE * in[BEFORE].value
			       ? LEAST_REGION_OF_RUN * c->elapsed[BEFORE]
			       : 0;

	if (change < LEAST_CHANGE * in[BEFORE].value || change < fmax(least, LEAST_REGION_NS))
		return NOT_SIGNIFICANT;
	if (!in[BEFORE].is_there || !in[AFTER].is_there)
		return SIGNIFICANT;
	if (isnan(in[BEFORE].error) || isnan(in[AFTER].error))
		return CANNOT_TELL;
	if (change > ERRORS * error_of_change(in))
		return SIGNIFICANT;
	/* A spread that is too wide to show even a clear change does not speak against it. */
	return time_judge(c, in[BEFORE].ns, in[AFTER].ns - in[BEFORE].ns) == SIGNIFICANT
		       ? CANNOT_TELL
		       : NOT_SIGNIFICANT;
}

enum significance time_judge(const struct run_comparison *c, double before_ns, double change_ns)
{
	double change = fabs(change_ns);

	if (change < fmax(LEAST_RUN_NS, LEAST_OF_RUN * c->elapsed[BEFORE]) ||
	    change < LEAST_CHANGE * before_ns)
		return NOT_SIGNIFICANT;
	/* A half is as far from its whole as the whole is from the half. */
	return change >= CLEAR_CHANGE * fmin(before_ns, before_ns + change_ns) &&
			       change >= LEAST_CHANGE * c->elapsed[BEFORE]
		       ? SIGNIFICANT
		       : CANNOT_TELL;
}

enum significance cpu_time_judge(const struct run_comparison *c, double before_ns, double change_ns)
{
	enum significance significance = time_judge(c, before_ns, change_ns);
	bool is_clear =
		fabs(change_ns) >= CLEAR_CHANGE_ON_CPU * fmin(before_ns, before_ns + change_ns);

	return is_clear ? significance : MIN(significance, CANNOT_TELL);
}

/*
 * The number of samples in a function varies by its square root. A slower CPU makes all functions
 * slower, so one that has gained on the others has changed.
 */
static enum significance judge_function(const struct run_comparison *c, const struct change *change)
{
	double variance = 0, all[RUNS];

	for (int run = BEFORE; run < RUNS; run++) {
		struct table_row host = row_find(c->run[run], "hosts", NULL, NULL);

		variance +=
			change->in[run].value * known_or(row_number(host, "sample_ns"), NS_PER_MS);
		all[run] = c->sampled_ns[run] - change->in[run].value;
	}

	double chance = ERRORS * sqrt(variance);
	double gain = change->in[AFTER].value - change->in[BEFORE].value * all[AFTER] / all[BEFORE];

	if (fabs(change_of(change)) < chance)
		return NOT_SIGNIFICANT;
	if (fabs(gain) >= chance && all[BEFORE] > change->in[BEFORE].value / 2)
		return time_judge(c, change->in[BEFORE].ns, cost_of(change));
	return cpu_time_judge(c, change->in[BEFORE].ns, cost_of(change));
}

/* A sleep or a theft, or a call that is made more often, does not depend on the speed of the CPU.
 */
enum significance change_judge_once(const struct run_comparison *c, const struct change *change,
				    double ns)
{
	const struct measure *before = &change->in[BEFORE];
	bool is_on_cpu = change->of == OF_SYSCALL
				 ? fabs(change->in[AFTER].count - before->count) <
					   LEAST_CHANGE * before->count
				 : streq(change->name, "own") || streq(change->name, "syscall") ||
					   streq(change->name, "transfer");

	return is_on_cpu ? cpu_time_judge(c, before->ns, ns) : time_judge(c, before->ns, ns);
}

static enum significance judge_amount(const struct change *change)
{
	double share = fabs(change_of(change)) / change->in[BEFORE].value;

	if (!(share >= LEAST_CHANGE))
		return NOT_SIGNIFICANT;
	return share >= CLEAR_CHANGE || change->of == OF_FREQUENCY ? SIGNIFICANT : CANNOT_TELL;
}

static enum significance judge(const struct run_comparison *c, const struct change *change)
{
	if (change->of >= OF_RANK && !(change->in[BEFORE].is_there && change->in[AFTER].is_there))
		return CANNOT_TELL;
	switch (change->of) {
	case OF_REGION:
	case OF_MPI_SITE:
		return instances_judge(c, change->in);
	case OF_FUNCTION:
		return judge_function(c, change);
	case OF_RANK:
		return cpu_time_judge(c, change->in[BEFORE].value, change_of(change));
	case OF_EFFICIENCY:
		if (fabs(change_of(change)) < LEAST_FACTOR)
			return NOT_SIGNIFICANT;
		return fabs(change_of(change)) < 2 * LEAST_FACTOR ? CANNOT_TELL : SIGNIFICANT;
	case OF_FREQUENCY:
	case OF_ENERGY:
		return judge_amount(change);
	default:
		return change_judge_once(c, change, cost_of(change));
	}
}

void changes_judge(struct run_comparison *c)
{
	for (int run = BEFORE; run < RUNS; run++)
		c->sampled_ns[run] = column_sum(c->run[run], "functions", "self_ns");
	vec_each(change, &c->changes)
		change->significance = judge(c, change);
}

/* A change of the run is as sure as the causes that make up most of it. */
enum significance run_judge(const struct run_comparison *c, double change_ns, bool ignores_noise)
{
	double sure = 0, doubtful = 0;

	if (run_cut_short(c))
		return CANNOT_TELL;
	if (fabs(change_ns) < fmax(LEAST_RUN_NS, LEAST_CHANGE * c->elapsed[BEFORE]))
		return NOT_SIGNIFICANT;
	if (!c->causes.n)
		return MIN(cpu_time_judge(c, c->elapsed[BEFORE], change_ns),
			   ignores_noise && !tables_find(c->run[AFTER], "surroundings")
				   ? CANNOT_TELL
				   : SIGNIFICANT);
	vec_each(cause, &c->causes) {
		double share = ignores_noise && cause->side == SIDE_SURROUNDINGS
				       ? 0
				       : fmax(cause->ns / change_ns, 0);

		if (cause->significance == SIGNIFICANT && !(ignores_noise && cause->may_be_noise))
			sure += share;
		else if (cause->significance)
			doubtful += share;
	}
	if (sure > 0.5)
		return SIGNIFICANT;
	return sure + doubtful > 0.5 ? CANNOT_TELL : NOT_SIGNIFICANT;
}
