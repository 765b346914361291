/* Polled counters: a view for each, with every value over the interval that it was measured in. */
#include "model/polled.h"

#include "lib/diag.h"
#include "model/hook.h"

#define COUNTER_TYPES 75004000
#define UNKNOWN_TYPES 75004500 /* 0 is a rate like any other, so a gap needs a type of its own */
#define COUNTER_ROOM 400
#define ENERGY_ROOM 100
#define DECIMALS 3
#define DECIMAL_FACTOR 1e3
#define LARGEST 9e18

/* The track with this title among the @room types from @track's on, new if need be, or NULL. */
static struct track *find_track(struct timeline *timeline, struct track track, u32 room)
{
	u32 first = track.type;

	vec_each(each, &timeline->tracks) {
		if ((*each)->type - first >= room)
			continue;
		if ((*each)->title == track.title)
			return *each;
		track.type++;
	}
	return track.type - first < room ? timeline_new_track(timeline, track) : NULL;
}

static struct track *track_of(struct timeline *timeline, const struct polled_series *series)
{
	bool is_energy = streq(series->unit, ENERGY_UNIT);
	struct track track = {
		is_energy ? ENERGY_TYPES : COUNTER_TYPES,
		track_file_name("polled", series->name),
		*series->shown_unit ? intern_format("%s (%s)", series->name, series->shown_unit)
				    : series->name,
		ON_CPUS | ON_THREADS | TRACK_QUANTITY | TRACK_MAIN,
		.decimals = series->scale < 1 ? DECIMALS : 0,
	};

	return find_track(timeline, track, is_energy ? ENERGY_ROOM : COUNTER_ROOM);
}

static struct track *unknown_track_of(struct timeline *timeline, const struct polled_series *series)
{
	static const char *const labels[] = { "None", "Unknown", NULL };
	struct track track = { UNKNOWN_TYPES, track_file_name("uncounted", series->name),
			       intern_format("%s was not counted", series->name),
			       ON_CPUS | ON_THREADS | TRACK_MAIN, labels };

	return find_track(timeline, track, COUNTER_ROOM);
}

static void draw(const struct step *step, struct track *track, u64 value)
{
	const struct perf_cpu_map *cpus = step_payload(step, struct polled_payload)->series->cpus;

	if (track && !cpus && step->thread)
		chan_set(track, &step->thread->process->lane, value);
	for (int i = 0; track && cpus && i < perf_cpu_map__nr(cpus); i++) {
		struct cpu *cpu = node_cpu(step->node, perf_cpu_map__cpu(cpus, i).cpu);

		if (cpu)
			chan_set(track, &cpu->lane, value);
	}
}

/*
 * A part has its share of an interval that it cuts. The end of the last may never be read, so until
 * then an interval is taken to last as long as the part.
 */
static void add_to_total(const struct timeline *t, const struct polled_payload *reading,
			 bool begins)
{
	struct polled_series *series = reading->series;
	double amount = (double)reading->count * series->scale;
	u64 until = begins ? t->length : timeline_moment(t);

	if (begins)
		series->since = timeline_moment(t);
	if (begins && !t->length)
		return;
	if ((t->skip || t->length) && until - series->since < reading->ns)
		amount *= (double)(until - series->since) / (double)reading->ns;
	series->track->live.total += amount - series->counted;
	series->counted = begins ? amount : 0;
}

/* The memo says whether the interval begins. */
static void show(const struct step *step)
{
	const struct polled_payload *reading = step_payload(step, struct polled_payload);
	struct polled_series *series = reading->series;
	struct timeline *timeline = step_timeline(step);

	if (unlikely(!series->sought)) {
		series->sought = true;
		series->track = track_of(timeline, series);
		if (!series->track)
			diag_warn("%s is not drawn: there are too many counters", series->name);
	}
	if (!reading->share) {
		draw(step, unknown_track_of(timeline, series), step->binding->memo);
	} else if (series->track) {
		double value = reading->value * (series->track->decimals ? DECIMAL_FACTOR : 1);

		add_to_total(timeline, reading, step->binding->memo);
		draw(step, series->track,
		     step->binding->memo ? (u64)(MIN(value, LARGEST) + 0.5) : 0);
	}
}

static const struct hook hooks[] = {
	{ POLLED_BEGIN, show, .value = true },
	{ POLLED_END, show },
};

const struct view view_polled = {
	"polled",
	"a view for each counter that pt-record polled, as a rate",
	HOOKS(hooks),
	.needs = POLLED_BEGIN,
};
