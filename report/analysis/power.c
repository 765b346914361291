/* What does a wake-up cost, and what frequency, sleep and energy did I get? */
#include "report/analysis/parts.h"

#define QUESTION "What frequency, sleep and energy did I get?"

enum origin {
	FROM_UNKNOWN,
	FROM_BUSY,
	FROM_IDLE,
	FROM_REQUESTED,
	FROM_ENTERED
};

/* Nodes may learn of requests in different ways, which are not added together. */
#define BY_MWAIT BIT(32)

/* A key holds a CPU's row or 0, a kind, that bit, and a track's value. */
static u64 key_of(u32 row, u32 kind, u64 value)
{
	return key_pair(row << 8 | kind << 1, value);
}

static u64 source_bit(const struct seen_cpu *c, u32 type)
{
	return type == TYPE_REQUESTED && c->has_mwait ? BY_MWAIT : 0;
}

static u64 sleep_key(const struct seen_cpu *c, u32 type, u64 value)
{
	return key_of(c->row, type - TYPE_REQUESTED, value) | source_bit(c, type);
}

static u32 kind_in(u64 key)
{
	return (u8)(key >> 32) >> 1;
}

void power_frequency(struct seen_cpu *c, u64 mhz, u64 now)
{
	if (c->mhz) {
		c->mhz_ns += (double)c->mhz * (double)(now - c->mhz_since);
		c->clocked_ns += now - c->mhz_since;
	}
	c->mhz = mhz;
	c->mhz_since = now;
}

void power_sleep(struct summary *s, struct seen_cpu *c, u32 type, u64 value, u64 now)
{
	struct sleep *sleep = type == TYPE_REQUESTED ? &c->requested : &c->entered;

	/* A point tells of the sleep that ends with it, which is told of after it. */
	if (type == TYPE_DEEPEST || type == TYPE_WAKE_REASON) {
		sketch_add(sketches_at(&s->sleeps, sleep_key(c, type, value)),
			   sleep->value ? now - sleep->began : 0);
		return;
	}
	if (sleep->value)
		sketch_add(sketches_at(&s->sleeps, sleep_key(c, type, sleep->value)),
			   now - sleep->since);
	else
		sleep->began = now;
	sleep->last = value ?: sleep->value;
	sleep->value = value;
	sleep->since = now;
}

static u64 sleep_left(const struct seen_cpu *c)
{
	if (c->entered.last)
		return key_of(0, FROM_ENTERED, c->entered.last);
	if (c->requested.last)
		return key_of(0, FROM_REQUESTED, c->requested.last) | source_bit(c, TYPE_REQUESTED);
	return key_of(0, FROM_IDLE, 0);
}

void power_woken(struct summary *s, struct seen_cpu *c, struct seen_thread *t, u64 now)
{
	enum state before = c->state_since == now ? c->state_before : c->state;
	u64 delay = now - (t->woken_at - 1);
	u64 key = before == STATE_IDLE
			  ? sleep_left(c)
			  : key_of(0, before == STATE_RUNNING ? FROM_BUSY : FROM_UNKNOWN, 0);

	sketch_add(&t->wake_delays, delay);
	if (t->of_program)
		sketch_add(sketches_at(&s->wake_delays, key), delay);
}

static const char *frequency_source(const struct node *node)
{
	if (node_class(node, "cbr", true))
		return "PT's CBR";
	return node_class(node, "power:cpu_frequency", true) ? "power:cpu_frequency"
							     : "APERF/MPERF";
}

static const char *source_of(u64 key, u32 type)
{
	if (type == TYPE_REQUESTED)
		return key & BY_MWAIT ? "PT's MWAIT" : "power:cpu_idle";
	return type == TYPE_ENTERED ? "PT's PWRE" : "PT's PWRX";
}

static void tabulate_wake_delays(struct summary *s)
{
	static const char *const awake[] = { "unknown", "busy", "idle" };
	static const struct column columns[] = { { "from", "The CPU was", UNIT_TEXT },
						 { "source", "By", UNIT_TEXT },
						 SKETCH_COLUMNS };
	struct table *table = tables_add(
		&s->tables,
		(struct table){
			"wakeups", "What does a wake-up cost?", "From waking to running",
			COLUMNS(columns), 10,
			.if_empty =
				summary_sees(s, PART_QUEUED)
					? "No thread of the program was woken."
					: "Not known. Record with -a, which takes privilege." });

	vec_each(each, &s->wake_delays.all) {
		enum origin origin = kind_in((*each)->key);
		u32 type = origin == FROM_ENTERED ? TYPE_ENTERED : TYPE_REQUESTED;

		if (origin < FROM_REQUESTED)
			table_add(table, cell_text(awake[origin]), cell_text(NULL));
		else
			table_add(table, cell_text(summary_label(s, type, (u32)(*each)->key)),
				  cell_text(source_of((*each)->key, type)));
		table_add_sketch(table, &(*each)->sketch);
	}
	table_sort(table, "total_ns");
}

static const char *const measures[] = { "requested", "entered", "deepest of the core" };

/* Over all CPUs if its row is 0. */
static void add_sleep(struct summary *s, struct table *table, const struct keyed_sketch *sleep)
{
	u32 row = sleep->key >> 40, type = TYPE_REQUESTED + kind_in(sleep->key);

	if (row)
		table_add(table, cell_text(summary_cpu(s, &s->cpus[row])));
	table_add(table, cell_text(summary_label(s, type, (u32)sleep->key)));
	if (type != TYPE_WAKE_REASON)
		table_add(table, cell_text(measures[type - TYPE_REQUESTED]));
	table_add(table, cell_whole(sleep->sketch.count));
	if (type != TYPE_WAKE_REASON)
		table_add(table, cell_whole(sleep->sketch.total),
			  cell_ratio((double)sleep->sketch.total,
				     (double)s->tables.duration * (row ? 1 : s->n_cpus)));
	table_add(table, cell_text(source_of(sleep->key, type)));
}

static int by_key(const void *a, const void *b)
{
	return COMPARE((*(struct keyed_sketch *const *)a)->key,
		       (*(struct keyed_sketch *const *)b)->key);
}

static void tabulate_sleep(struct summary *s)
{
	static const struct column columns[] = {
		{ "cpu", "CPU", UNIT_TEXT },	 { "state", "C-state", UNIT_TEXT },
		{ "measure", "As", UNIT_TEXT },	 { "count", "Count", UNIT_COUNT },
		{ "total_ns", "Time", UNIT_NS }, { "share", "Share", UNIT_SHARE },
		{ "source", "By", UNIT_TEXT },
	};
	static const struct column by_reason[] = { { "reason", "Reason", UNIT_TEXT },
						   { "count", "Count", UNIT_COUNT },
						   { "source", "By", UNIT_TEXT } };
	struct table *all = tables_add(
		&s->tables,
		(struct table){
			"cstates", QUESTION, "Residency", columns + 1, COUNT(columns) - 1, 20,
			.if_empty =
				"No C-state was recorded. That takes -a, an idle CPU, and a cpuidle driver or PT's power events." });
	struct table *by_cpu =
		tables_add(&s->tables, (struct table){ "cstates_by_cpu", QUESTION,
						       "The same by CPU", COLUMNS(columns) });
	struct table *reasons = tables_add(&s->tables, (struct table){ "wake_reasons", QUESTION,
								       "What woke the CPUs",
								       COLUMNS(by_reason), 6 });
	struct sketches merged = { 0 };

	vec_sort(&s->sleeps.all, by_key);
	vec_each(sleep, &s->sleeps.all) {
		sketch_merge(sketches_at(&merged, (*sleep)->key & (BIT(40) - 1)),
			     &(*sleep)->sketch);
		if (TYPE_REQUESTED + kind_in((*sleep)->key) != TYPE_WAKE_REASON)
			add_sleep(s, by_cpu, *sleep);
	}
	vec_sort(&merged.all, by_key);
	vec_each(sleep, &merged.all)
		add_sleep(s,
			  TYPE_REQUESTED + kind_in((*sleep)->key) == TYPE_WAKE_REASON ? reasons
										      : all,
			  *sleep);
	table_sort(reasons, "count");
	sketches_free(&merged);
}

static void tabulate_cpus(struct summary *s)
{
	static const struct column columns[] = {
		{ "cpu", "CPU", UNIT_TEXT },	{ "running_ns", "Running", UNIT_NS },
		{ "idle_ns", "Idle", UNIT_NS }, { "unknown_ns", "Unknown", UNIT_NS },
		{ "mhz", "MHz", UNIT_NUMBER },	{ "mhz_known_ns", "Known for", UNIT_NS },
		{ "source", "By", UNIT_TEXT },
	};
	struct table *table = tables_add(
		&s->tables, (struct table){ "cpus", QUESTION, "CPUs", COLUMNS(columns), 8 });

	for (const struct seen_cpu *c = s->cpus + 1; c <= s->cpus + s->n_cpus; c++)
		table_add(
			table, cell_text(summary_cpu(s, c)), cell_whole(c->in_state[STATE_RUNNING]),
			cell_whole(c->in_state[STATE_IDLE]), cell_whole(c->in_state[STATE_UNKNOWN]),
			cell_ratio(c->mhz_ns, (double)c->clocked_ns), cell_whole(c->clocked_ns),
			cell_text(c->clocked_ns ? frequency_source(c->node) : NULL));
}

static void tabulate_energy(struct summary *s)
{
	static const struct column columns[] = { { "source", "Counter", UNIT_TEXT },
						 { "joules", "Joules", UNIT_NUMBER },
						 { "watts", "Watts", UNIT_NUMBER } };
	struct table *table = tables_add(
		&s->tables,
		(struct table){
			"energy", QUESTION, "Energy", COLUMNS(columns), 8,
			.if_empty =
				"None was recorded. That takes -a, and a host with RAPL: see pt-record --probe." });

	vec_each(each, &s->model->timeline.tracks) {
		const struct track *track = *each;

		if (track->spec.type - TYPE_ENERGY < ENERGY_TYPE_COUNT)
			table_add(table,
				  cell_text(intern_n(track->spec.title,
						     strcspn(track->spec.title, " "))),
				  cell_ratio(track->total, 1),
				  cell_ratio(track->total, (double)s->tables.duration / NS_PER_S));
	}
}

void tabulate_power(struct summary *s)
{
	tabulate_wake_delays(s);
	tabulate_sleep(s);
	tabulate_cpus(s);
	tabulate_energy(s);
}
