#include "model/clock.h"

#define FARTHEST_NS 4e18
#define READINGS_APART (NS_PER_S / 2) /* for one to be put between two others */
#define LEAST_STEP_NS 10000
#define NOISY 4 /* times the usual error */
#define HARMLESS_ERROR_NS 250
#define ERRORS_APART 10000 /* so that the errors of two readings hardly change the rate */

const char *const host_clock_names[] = {
	[HOST_PERF] = "perf's own clock",   [HOST_MONOTONIC] = "CLOCK_MONOTONIC",
	[HOST_RAW] = "CLOCK_MONOTONIC_RAW", [HOST_REALTIME] = "CLOCK_REALTIME",
	[HOST_TICKS] = "the CPU's counter", [HOST_OTHER] = "yet another clock",
};

static bool in_order(const struct reading *a, const struct reading *b)
{
	for (enum host_clock id = 0; id < HOST_REALTIME; id++)
		if (b->at[id] < a->at[id])
			return false;
	return true;
}

void clock_add_reading(struct node_clock *clock, struct reading reading)
{
	enum host_clock own = clock->id;

	if (own >= HOST_CLOCKS || !reading.at[own])
		return;

	const struct reading *all = clock->readings.at;
	size_t n = clock->readings.n,
	       i = vec_count_upto(&clock->readings, at[own], reading.at[own]);

	if ((i && !in_order(&all[i - 1], &reading)) || (i < n && !in_order(&reading, &all[i])))
		return;
	if (i && i < n &&
	    MIN(reading.at[own] - all[i - 1].at[own], all[i].at[own] - reading.at[own]) <
		    READINGS_APART)
		return;
	vec_push(&clock->readings, reading);
	memmove(clock->readings.at + i + 1, clock->readings.at + i, (n - i) * sizeof(reading));
	clock->readings.at[i] = reading;
}

bool clock_is_tied(const struct node_clock *clock, enum host_clock other)
{
	return other < HOST_CLOCKS &&
	       (other == clock->id ||
		(clock->readings.n > (other == HOST_TICKS) && clock->readings.at->at[other]));
}

u64 clock_convert(const struct node_clock *clock, enum host_clock from, enum host_clock to,
		  u64 time)
{
	if (from == to || !clock->readings.n)
		return time;

	size_t after = vec_count_upto(&clock->readings, at[from], time);
	bool inside = after && after < clock->readings.n;
	const u64 *base = clock->readings.at[after ? after - 1 : 0].at;
	const u64 *a = inside ? base : clock->readings.at->at;
	const u64 *b = inside ? clock->readings.at[after].at : vec_last(&clock->readings)->at;
	s64 since = (s64)(time - base[from]);

	/* CLOCK_REALTIME may have been set in between. All other clocks but the ticks count ns. */
	if (b[from] == a[from] || (!inside && from != HOST_TICKS && to != HOST_TICKS))
		return base[to] + since;

	double rate = (double)(s64)(b[to] - a[to]) / (double)(s64)(b[from] - a[from]);
	double change = MAX(-FARTHEST_NS, MIN(rate * (double)since, FARTHEST_NS));

	return base[to] + (s64)(change + (change < 0 ? -0.5 : 0.5));
}

static bool has_date(const struct reading *reading)
{
	return reading->at[HOST_MONOTONIC] && reading->at[HOST_REALTIME];
}

/* A reading that was interrupted is worse than the line between its neighbours. */
static u64 tolerable_error(const struct node_clock *clock)
{
	VEC(u64) errors = { 0 };

	vec_each(reading, &clock->readings)
		if (has_date(reading))
			vec_push(&errors, MIN(reading->error, NS_PER_S));
	vec_sort(&errors, by_u64);

	u64 usual = errors.n ? errors.at[(errors.n - 1) / 2] : 0;

	vec_free(&errors);
	return MAX(NOISY * usual, HARMLESS_ERROR_NS);
}

/* NTP steers CLOCK_MONOTONIC and CLOCK_REALTIME alike, so only a step changes their difference. */
static u64 epoch_of(const struct reading *reading)
{
	return reading->at[HOST_REALTIME] - reading->at[HOST_MONOTONIC];
}

static struct curve realtime_of_readings(const struct node_clock *clock, u64 *step)
{
	const struct reading *first = NULL, *last = NULL;
	u64 tolerable = tolerable_error(clock);
	struct curve curve = { 0 };

	vec_each(reading, &clock->readings) {
		if (!has_date(reading) || reading->error > tolerable)
			continue;
		first = first ?: reading;

		u64 change = epoch_of(reading) - epoch_of(first);

		change = MIN(change, -change);
		if (change > LEAST_STEP_NS + 4 * tolerable)
			*step = MAX(*step, change);
		if (last && reading->at[clock->id] - last->at[clock->id] <
				    ERRORS_APART * (reading->error + last->error))
			continue;
		curve_add(&curve, reading->at[clock->id],
			  reading->at[HOST_MONOTONIC] + epoch_of(first));
		last = reading;
	}
	return curve;
}

struct curve clock_realtime(const struct node_clock *clock, u64 *step)
{
	struct curve curve = { 0 };

	*step = 0;
	if (clock->id != HOST_REALTIME)
		curve = realtime_of_readings(clock, step);
	if (!curve.knots.n && clock->dated.to)
		curve_add(&curve, clock->dated.from, clock->dated.to);
	if (!curve.knots.n && clock->id == HOST_REALTIME)
		curve_add(&curve, 0, 0);
	return curve;
}
