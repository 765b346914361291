#include "record/counters/polling.h"

#include <sys/timerfd.h>
#include <unistd.h>

/* A read is repeated if it takes longer than the interval divided by this. */
#define READ_TIME_DIVISOR 100
#define FLIGHT_READINGS (128 * KIB) /* a flight recorder keeps this many, and up to twice that */

static void describe(struct output *output, const struct series *series)
{
	const char *const texts[] = { series->name, series->unit, series->cpus };
	buffer payload = { 0 };

	buffer_add(&payload, &series->about, sizeof(series->about));
	for (size_t i = 0; i < COUNT(texts); i++)
		buffer_add(&payload, texts[i], strlen(texts[i]) + 1);
	output_add(output, SIDE_SERIES, payload.at, payload.n);
	vec_free(&payload);
}

void polling_open(struct polling *p, struct counter_requests *requests, struct output *output)
{
	*p = (struct polling){ requests->settings, &requests->series, output,
			       timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC) };
}

void polling_begin(struct polling *p)
{
	vec_each(series, p->series)
		describe(p->output, series);
}

/* Sets the timer's period, or stops the timer if @ns is 0. */
static void set_timer(struct polling *p, u64 ns)
{
	struct timespec every = { (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };

	timerfd_settime(p->timer, 0, &(struct itimerspec){ every, every }, NULL);
	p->on = ns;
}

static struct side_reading read_series(struct polling *p, u32 number)
{
	struct side_reading reading =
		series_read(&p->series->at[number], p->settings->interval_ns / READ_TIME_DIVISOR);

	reading.series = number;
	return reading;
}

static void write_readings(struct polling *p)
{
	if (p->readings.n)
		output_add(p->output, SIDE_READINGS, p->readings.at,
			   p->readings.n * vec_stride(&p->readings));
	p->readings.n = 0;
}

static void forget_oldest(struct polling *p)
{
	if (p->readings.n + p->series->n <= 2 * FLIGHT_READINGS || p->readings.n < FLIGHT_READINGS)
		return;
	memmove(p->readings.at, p->readings.at + p->readings.n - FLIGHT_READINGS,
		FLIGHT_READINGS * vec_stride(&p->readings));
	p->readings.n = FLIGHT_READINGS;
}

static void read_all(struct polling *p)
{
	forget_oldest(p);
	for (u32 i = 0; i < p->series->n; i++)
		vec_push(&p->readings, read_series(p, i));
	if (!p->settings->flight)
		write_readings(p);
}

void polling_resume(struct polling *p)
{
	if (p->on || !p->series->n)
		return;
	/* What was counted during the pause is thrown away. */
	for (u32 i = 0; i < p->series->n; i++)
		read_series(p, i);
	set_timer(p, p->settings->interval_ns);
}

void polling_tick(struct polling *p)
{
	u64 expiries;

	if (p->on && read(p->timer, &expiries, sizeof(expiries)) > 0)
		read_all(p);
}

void polling_pause(struct polling *p)
{
	if (!p->on)
		return;
	read_all(p);
	set_timer(p, 0);
}

void polling_finish(struct polling *p)
{
	polling_pause(p);
	write_readings(p);
}

void polling_close(struct polling *p)
{
	vec_free(&p->readings);
	close(p->timer);
}
