/* Polled counters: a view for each, with every value over the interval that it was measured in. */
#include "model/polled.h"

#include "lib/diag.h"
#include "model/view.h"

#define DECIMALS 3
#define DECIMAL_FACTOR 1e3
#define LARGEST 9e18

/* How one series is drawn. */
struct drawn_series {
	struct track *track; /* NULL if there was no type left for it */
	u64 since; /* when the present interval began, within the selection */
	double counted; /* how much of that interval's amount is in the track's total */
};

struct polled {
	struct map drawn; /* by series */
};

/* The track in @types that has @spec's title, new if need be; or NULL if the range is full. */
static struct track *find_track(struct timeline *timeline, struct type_range types,
				struct track_spec spec)
{
	spec.type = types.first;
	vec_each(each, &timeline->tracks) {
		if (!type_in_range((*each)->spec.type, types))
			continue;
		if ((*each)->spec.title == spec.title)
			return *each;
		spec.type++;
	}
	return spec.type <= types.last ? timeline_add_track(timeline, spec) : NULL;
}

static struct track *track_of(struct timeline *timeline, const struct polled_series *series)
{
	bool is_energy = streq(series->unit, ENERGY_UNIT);
	struct track_spec spec = {
		.name = track_file_name("polled", series->name),
		.title = series->name,
		.flags = ON_CPUS | ON_THREADS | TRACK_QUANTITY | TRACK_MAIN,
		.decimals = series->scale < 1 ? DECIMALS : 0,
	};

	if (*series->shown_unit)
		spec.title = intern_format("%s (%s)", series->name, series->shown_unit);
	return find_track(timeline, is_energy ? TYPE_RANGE(TYPE_ENERGY) : TYPE_RANGE(TYPE_POLLED),
			  spec);
}

/* 0 is a rate like any other, so a gap needs a track of its own. */
static struct track *unknown_track_of(struct timeline *timeline, const struct polled_series *series)
{
	static const char *const labels[] = { "None", "Unknown", NULL };
	struct track_spec spec = {
		.name = track_file_name("uncounted", series->name),
		.title = intern_format("%s was not counted", series->name),
		.flags = ON_CPUS | ON_THREADS | TRACK_MAIN,
		.fixed = labels,
	};

	return find_track(timeline, TYPE_RANGE(TYPE_POLLED_UNKNOWN), spec);
}

static struct drawn_series *drawn_series_of(const struct step *step,
					    const struct polled_series *series)
{
	struct polled *polled = view_state(step);
	struct drawn_series *drawn = map_ptr(&polled->drawn, (uintptr_t)series);

	if (likely(drawn))
		return drawn;
	map_put_ptr(&polled->drawn, (uintptr_t)series, drawn = NEW(struct drawn_series));
	drawn->track = track_of(step_timeline(step), series);
	if (!drawn->track)
		diag_warn("%s is not drawn: there are too many counters", series->name);
	return drawn;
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
 * A selection of time gets its share of an interval that it cuts. The end of its last interval may
 * never be read, so an interval that begins is first taken to last until the selection ends.
 */
static void add_to_total(const struct timeline *t, struct drawn_series *drawn,
			 const struct polled_payload *reading, bool begins)
{
	double amount = (double)reading->count * reading->series->scale;
	u64 until = begins ? t->length : timeline_moment(t);

	if (begins)
		drawn->since = timeline_moment(t);
	if (begins && !t->length)
		return;
	if ((t->skip || t->length) && until - drawn->since < reading->ns)
		amount *= (double)(until - drawn->since) / (double)reading->ns;
	drawn->track->total += amount - drawn->counted;
	drawn->counted = begins ? amount : 0;
}

/* The memo says whether the interval begins. */
static void show(const struct step *step)
{
	const struct polled_payload *reading = step_payload(step, struct polled_payload);
	struct drawn_series *drawn = drawn_series_of(step, reading->series);
	struct timeline *timeline = step_timeline(step);
	bool begins = step->binding->memo;

	if (!reading->share) {
		draw(step, unknown_track_of(timeline, reading->series), begins);
	} else if (drawn->track) {
		double value = reading->value * (drawn->track->spec.decimals ? DECIMAL_FACTOR : 1);

		add_to_total(timeline, drawn, reading, begins);
		draw(step, drawn->track, begins ? (u64)(MIN(value, LARGEST) + 0.5) : 0);
	}
}

static void close_polled(void *state)
{
	map_free_all(&((struct polled *)state)->drawn);
}

static const struct hook hooks[] = {
	{ POLLED_BEGIN, show, .value = true },
	{ POLLED_END, show },
};

const struct view view_polled = {
	"a view for each counter that pt-record polled, as a rate",
	HOOKS(hooks),
	STATE(struct polled),
	.close = close_polled,
};
