#include "views/model/clock.h"

#define FARTHEST_NS 4e18

const char *const host_clock_names[] = {
	[HOST_PERF] = "perf's own clock",   [HOST_MONOTONIC] = "CLOCK_MONOTONIC",
	[HOST_RAW] = "CLOCK_MONOTONIC_RAW", [HOST_REALTIME] = "CLOCK_REALTIME",
	[HOST_TICKS] = "the CPU's counter", [HOST_OTHER] = "yet another clock",
};

void clock_add_reading(struct node_clock *clock, struct reading reading)
{
	if (clock->id >= HOST_CLOCKS || !reading.at[clock->id])
		return;
	for (enum host_clock id = 0; clock->readings.n && id < HOST_REALTIME; id++)
		if (reading.at[id] < vec_last(&clock->readings)->at[id])
			return;
	vec_push(&clock->readings, reading);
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

	/* The calendar may have been set in between, and all others but the ticks count ns. */
	if (b[from] == a[from] || (!inside && from != HOST_TICKS && to != HOST_TICKS))
		return base[to] + since;

	double rate = (double)(s64)(b[to] - a[to]) / (double)(s64)(b[from] - a[from]);
	double change = MAX(-FARTHEST_NS, MIN(rate * (double)since, FARTHEST_NS));

	return base[to] + (s64)(change + (change < 0 ? -0.5 : 0.5));
}
