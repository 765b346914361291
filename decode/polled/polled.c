#include "decode/polled/polled.h"

#include "lib/cpulist.h"
#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/formats/side.h"
#include "model/polled.h"
#include "model/thread_scan.h"

/* How far a counter's reading may lie outside the clock readings, which a crash cuts short. */
#define SLACK_NS (60 * NS_PER_S)

enum edge {
	EDGE_END,
	EDGE_BEGIN,
	EDGES
};

struct stored_series {
	struct polled_series shown;
	struct event event;
	struct event_class *classes[EDGES]; /* NULL if it is damaged */
	u64 readings, unknown;
	u32 least_share; /* of an interval that it counted in, over the readings that are known */
};

/*
 * A position in the readings. Their beginnings are in time order and so are their ends, so there is
 * one walk over the beginnings and another over the ends.
 */
struct walk {
	struct bytes records, readings;
	struct side_reading reading;
	u64 time; /* of its edge by the node's clock, or U64_MAX after the last */
	u64 skipped;
};

struct polled {
	struct source source;
	struct mapping *mapping;
	VEC(struct stored_series) series;
	struct walk walks[EDGES];
	struct event event;
	struct polled_payload payload;
};

static void describe_amount(buffer *out, double amount, const char *unit)
{
	buffer_printf(out, "%.12g%s%s", amount, *unit ? " " : "", unit);
}

static void describe(const struct event *event, buffer *out)
{
	const struct polled_payload *reading = (const void *)event->data;
	const struct polled_series *series = reading->series;

	buffer_printf(out, "%s ", series->name);
	if (reading->share)
		describe_amount(out, (double)reading->count * series->scale, series->unit);
	else
		buffer_printf(out, "unknown");
	buffer_printf(out, " in %llu ns", reading->ns);
	if (reading->share && series->kind == SERIES_RATE)
		buffer_printf(out, ": %.3f %s", reading->value, series->shown_unit);
	if (series->cpus && perf_cpu_map__nr(series->cpus) > 1)
		buffer_printf(out, " for CPUs %s", series->cpu_list);
	if (reading->share && reading->share < SHARE_WHOLE)
		buffer_printf(out, " (from %.2f%% of the time)",
			      100.0 * reading->share / SHARE_WHOLE);
}

static struct event_class *class_for(struct node *node, enum series_kind kind, enum edge edge)
{
	static const char *const names[][EDGES] = {
		{ POLLED_END, POLLED_BEGIN },
		{ POLLED_FREQUENCY_END, POLLED_FREQUENCY_BEGIN },
	};
	const char *name = names[kind == SERIES_FREQUENCY][edge];

	vec_each(known, &node->classes)
		if ((*known)->describe == describe && streq((*known)->name, name))
			return *known;

	struct event_class *class = class_new(node, name, edge == EDGE_BEGIN ? CLASS_SILENT : 0);

	class->describe = describe;
	class_add_field(class,
			(struct field){ kind == SERIES_FREQUENCY ? "khz" : "count",
					offsetof(struct polled_payload, count), sizeof(u64) });
	thread_scan_prepare(class);
	return class;
}

static const char *shown_unit(enum series_kind kind, const char *unit)
{
	if (kind != SERIES_RATE)
		return unit;
	return streq(unit, ENERGY_UNIT) ? "W" : intern_format("%s/s", *unit ? unit : "events");
}

static void add_series(struct polled *p, struct bytes payload)
{
	struct stored_series series = { .least_share = SHARE_WHOLE };
	struct polled_series *shown = &series.shown;
	struct side_series about;

	bytes_copy(&about, sizeof(about), take(&payload, sizeof(about)));
	shown->kind = about.kind;
	shown->scale = about.scale;
	shown->name = intern(take_string(&payload));
	shown->unit = intern(take_string(&payload));
	shown->shown_unit = shown_unit(shown->kind, shown->unit);
	shown->cpu_list = take_string(&payload);
	shown->cpus = about.pid > 0 ? NULL : cpulist_parse(shown->cpu_list, CPUS_LIMIT);
	series.event = (struct event){
		.data = (const u8 *)&p->payload,
		.size = sizeof(p->payload),
		.cpu = shown->cpus ? perf_cpu_map__cpu(shown->cpus, 0).cpu : NO_ID,
		.pid = shown->cpus ? NO_ID : about.pid,
		.tid = shown->cpus ? NO_ID : about.pid,
		.kernel_tid = NO_ID,
	};

	bool sound = !payload.overrun && about.kind < SERIES_KINDS &&
		     (shown->cpus || about.pid > 0) && __builtin_isnormal(about.scale) &&
		     about.scale > 0;

	for (enum edge edge = 0; sound && edge < EDGES; edge++)
		series.classes[edge] = class_for(p->source.node, shown->kind, edge);
	vec_push(&p->series, series);
}

/* A wrong time would stretch the trace to years. */
static bool is_sound(const struct polled *p, const struct side_reading *reading)
{
	const struct node_clock *clock = &p->source.node->clock;

	return reading->series < p->series.n && p->series.at[reading->series].classes[EDGE_END] &&
	       reading->begin < reading->end && reading->share <= SHARE_WHOLE &&
	       (!clock->readings.n ||
		(reading->begin + SLACK_NS >= clock->readings.at->at[HOST_RAW] &&
		 reading->end <= vec_last(&clock->readings)->at[HOST_RAW] + SLACK_NS));
}

static bool take_reading(struct polled *p, struct walk *walk)
{
	for (u32 type; walk->readings.size < sizeof(walk->reading);) {
		if (!side_next_in(p->mapping, &walk->records, &type, &walk->readings))
			return false;
		if (type == SIDE_READINGS)
			mapping_consumed(p->mapping, walk->readings.at, walk->readings.size);
		else
			walk->readings.size = 0;
	}
	bytes_copy(&walk->reading, sizeof(walk->reading),
		   take(&walk->readings, sizeof(walk->reading)));
	return true;
}

static u64 node_time(const struct polled *p, u64 raw)
{
	const struct node_clock *clock = &p->source.node->clock;

	return clock_convert(clock, HOST_RAW, clock->id, raw);
}

/*
 * Moves to the next reading. It skips those from before the recording's start, since a flight
 * recorder may have kept more readings than events.
 */
static bool advance(struct polled *p, struct walk *walk, enum edge edge)
{
	u64 start = p->source.late_start;

	while (take_reading(p, walk)) {
		if (!is_sound(p, &walk->reading)) {
			walk->skipped++;
			continue;
		}
		walk->time = node_time(p, walk->reading.end);
		if (walk->time <= start)
			continue;
		if (edge == EDGE_BEGIN)
			walk->time = MAX(node_time(p, walk->reading.begin), start);
		return true;
	}
	walk->time = U64_MAX;
	return false;
}

static const struct event *next_event(struct source *source)
{
	struct polled *p = container_of(source, struct polled, source);
	enum edge edge =
		p->walks[EDGE_BEGIN].time < p->walks[EDGE_END].time ? EDGE_BEGIN : EDGE_END;
	struct walk *walk = &p->walks[edge];
	const struct side_reading *reading = &walk->reading;

	if (walk->time == U64_MAX)
		return NULL;

	struct stored_series *series = &p->series.at[reading->series];

	p->event = series->event;
	p->event.class = series->classes[edge];
	p->event.time = walk->time;
	p->payload = (struct polled_payload){ reading->count, reading->end - reading->begin,
					      (double)reading->count * series->shown.scale,
					      reading->share, &series->shown };
	if (series->shown.kind == SERIES_RATE)
		p->payload.value *= (double)NS_PER_S / (double)p->payload.ns;
	advance(p, walk, edge);
	return &p->event;
}

/*
 * The first pass. CPUs are not shown to the thread scan, since a CPU that is only polled has no
 * events.
 */
static int scan(struct polled *p, struct walk walk)
{
	struct source *source = &p->source;

	while (advance(p, &walk, EDGE_BEGIN)) {
		struct stored_series *series = &p->series.at[walk.reading.series];
		struct event thread_ref = series->event;

		thread_ref.class = series->classes[EDGE_BEGIN];
		thread_ref.time = walk.time;
		if (!series->readings++ && thread_ref.pid > 0 &&
		    thread_scan_count(&thread_ref, source->name))
			return -1;
		series->classes[EDGE_BEGIN]->occurs = series->classes[EDGE_END]->occurs = true;
		series->unknown += !walk.reading.share;
		series->least_share = MIN(series->least_share, walk.reading.share ?: SHARE_WHOLE);
		source->timed_events++;
		source->first_time = MIN(source->first_time, walk.time);
		source->last_time = MAX(source->last_time, node_time(p, walk.reading.end));
	}
	source->damaged = walk.skipped;
	if (walk.skipped)
		diag_warn("%s: skipped %llu damaged reading%s of counters", source->name,
			  walk.skipped, plural(walk.skipped));
	return 0;
}

static void warn_of_estimates(const struct polled *p, const struct stored_series *sum)
{
	if (sum->least_share < SHARE_WHOLE)
		diag_warn("%s: %s is an estimate, from as little as %.0f%% of an interval\n"
			  "  It took turns with other counters. Record fewer at a time.",
			  p->source.name, sum->shown.name, 100.0 * sum->least_share / SHARE_WHOLE);
	if (sum->unknown)
		diag_warn("%s: %s is unknown in %llu of %llu intervals, in which it never ran\n"
			  "  Record fewer counters at a time, or with a longer --counter-interval.",
			  p->source.name, sum->shown.name, sum->unknown, sum->readings);
}

/* Warns once for each counter. The series of a counter follow each other in the list. */
static void conclude(struct source *source)
{
	struct polled *p = container_of(source, struct polled, source);

	for (size_t i = 0; i < p->series.n;) {
		struct stored_series sum = p->series.at[i];

		while (++i < p->series.n && p->series.at[i].shown.name == sum.shown.name) {
			sum.readings += p->series.at[i].readings;
			sum.unknown += p->series.at[i].unknown;
			sum.least_share = MIN(sum.least_share, p->series.at[i].least_share);
		}
		if (sum.shown.kind != SERIES_FREQUENCY)
			warn_of_estimates(p, &sum);
	}
}

static void close_polled(struct source *source)
{
	struct polled *p = container_of(source, struct polled, source);

	vec_each(series, &p->series)
		perf_cpu_map__put(series->shown.cpus);
	vec_free(&p->series);
	free(p);
}

static struct polled *polled_new(const struct source *beside, struct mapping *mapping)
{
	struct polled *p = NEW(struct polled);

	p->source = (struct source){ next_event, close_polled, .conclude = conclude };
	source_put_beside(&p->source, beside);
	p->mapping = mapping;
	p->walks[EDGE_BEGIN].time = p->walks[EDGE_END].time = U64_MAX;
	return p;
}

int polled_open(source_list *sources, const struct source *beside, struct bytes records,
		struct mapping *mapping)
{
	struct bytes rest = records, payload;
	struct polled *p = NULL;

	for (u32 type; side_next_in(mapping, &rest, &type, &payload);) {
		if (type != SIDE_SERIES)
			continue;
		p = p ?: polled_new(beside, mapping);
		add_series(p, payload);
	}
	if (!p)
		return 0;
	vec_push(sources, &p->source);
	if (!clock_is_tied(&beside->node->clock, HOST_RAW)) {
		p->source.untimed =
			"its counters cannot be put on perf's clock\n  Record without -k.";
		return 0;
	}
	for (enum edge edge = 0; edge < EDGES; edge++) {
		p->walks[edge].records = records;
		advance(p, &p->walks[edge], edge);
	}
	return scan(p, (struct walk){ records });
}
