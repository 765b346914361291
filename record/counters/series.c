#include "record/counters/series.h"

#include "record/host/clocks.h"

#define TRIES 3
#define KHZ_PER_GHZ 1e6

struct change {
	double count, enabled, running;
};

/*
 * Returns the time of the reading. A slow read means that pt-record lost its CPU and that the time
 * is uncertain, so it is tried again.
 */
static u64 read_events(struct series *series, u64 max_read_ns)
{
	u64 before, took;
	int tries = 0;

	vec_each(event, &series->events)
		event->last = event->now;
	do {
		before = clocks_now();
		vec_each(event, &series->events)
			perf_evsel__read(event->evsel, 0, 0, &event->now);
		took = clocks_now() - before;
	} while (took > max_read_ns && ++tries < TRIES);
	return before + took / 2;
}

/* A failed read leaves zeros, as when a pinned event is off the PMU. That counts as not running. */
static struct change change_of(const struct series *series, const struct open_event *event)
{
	const struct perf_counts_values *now = &event->now, *last = &event->last;

	if (now->ena < last->ena || now->run < last->run)
		return (struct change){ .enabled = 1 };
	return (struct change){
		(double)(series->about.kind == SERIES_LEVEL ? now->val : now->val - last->val),
		(double)(now->ena - last->ena) / series->core_kinds,
		(double)(now->run - last->run),
	};
}

/*
 * The share of the interval in which the event ran. A sleeping process's event is not enabled at
 * all, and counts as exact.
 */
static double share_of(const struct series *series, struct change change)
{
	if (change.enabled > 0)
		return MIN(change.running / change.enabled, 1);
	return series->about.pid >= 0;
}

/*
 * The sum over the events, scaled for multiplexing. Lowers @share to the least share of any event.
 * A thread's events for the kinds of core count as one.
 */
static double total_of(const struct series *series, double *share)
{
	double total = 0;

	for (size_t i = 0; i < series->events.n;) {
		struct change sum = { 0 };

		for (u32 kind = 0; kind < series->core_kinds && i < series->events.n; kind++) {
			struct change change = change_of(series, &series->events.at[i++]);

			sum.count += change.count;
			sum.enabled += change.enabled;
			sum.running += change.running;
		}

		double part = share_of(series, sum);

		*share = MIN(*share, part);
		total += part > 0 && series->about.kind == SERIES_RATE ? sum.count / part
								       : sum.count;
	}
	return total;
}

/* While a CPU is awake, APERF counts its cycles, and MPERF at the rate of the TSC. */
static double khz_of(const struct series *series, double *share)
{
	struct change aperf = change_of(series, &series->events.at[FREQUENCY_APERF]);
	struct change mperf = change_of(series, &series->events.at[FREQUENCY_MPERF]);
	struct change tsc = change_of(series, &series->events.at[FREQUENCY_TSC]);

	*share = mperf.count > 0 && tsc.running > 0;
	return *share > 0 ? aperf.count / mperf.count * tsc.count / tsc.running * KHZ_PER_GHZ : 0;
}

struct side_reading series_read(struct series *series, u64 max_read_ns)
{
	struct side_reading reading = { series->read_at, read_events(series, max_read_ns) };
	double share = 1;
	double count = series->about.kind == SERIES_FREQUENCY ? khz_of(series, &share)
							      : total_of(series, &share);

	series->read_at = reading.end;
	if (share > 0 && count < (double)INT64_MAX) {
		reading.count = (u64)(count + 0.5);
		reading.share = MAX((u32)(share * SHARE_WHOLE + 0.5), 1);
	}
	return reading;
}

void series_close(series_list *list, size_t first)
{
	for (; list->n > first; list->n--) {
		vec_each(event, &vec_last(list)->events) {
			perf_evsel__close(event->evsel);
			perf_evsel__delete(event->evsel);
		}
		vec_free(&vec_last(list)->events);
	}
}
