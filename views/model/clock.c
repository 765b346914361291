#include "views/model/clock.h"

const char *const host_clock_names[] = {
	[HOST_PERF] = "perf's own clock",   [HOST_MONOTONIC] = "CLOCK_MONOTONIC",
	[HOST_RAW] = "CLOCK_MONOTONIC_RAW", [HOST_REALTIME] = "CLOCK_REALTIME",
	[HOST_OTHER] = "yet another clock",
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
	       (other == clock->id || (clock->readings.n && clock->readings.at->at[other]));
}

u64 clock_convert(const struct node_clock *clock, enum host_clock from, enum host_clock to,
		  u64 time)
{
	if (from == to || !clock->readings.n)
		return time;

	size_t after = vec_count_upto(&clock->readings, at[from], time);
	const u64 *a = clock->readings.at[after ? after - 1 : 0].at;
	s64 since = (s64)(time - a[from]);

	if (!after || after == clock->readings.n)
		return a[to] + since;

	const u64 *b = clock->readings.at[after].at;

	return a[to] + (u64)((__int128)since * (s64)(b[to] - a[to]) / (b[from] - a[from]));
}
