/* Why was it slow? Regions and tasks by name, their slowest instances, and threads. */
#include "report/analysis/causes.h"

#define QUESTION "Why was it slow?"
#define LISTED 100 /* instances */
#define SHOWN 5
#define EXPLAINED 3
#define NOTABLE_NS 100000

/* clang-format off */
#define LEDGER_COLUMNS(title) \
	{ "own_ns", title("Own code"), UNIT_NS }, { "syscall_ns", title("Syscalls"), UNIT_NS }, \
	{ "irq_ns", title("IRQs"), UNIT_NS }, { "softirq_ns", title("Soft IRQs"), UNIT_NS }, \
	{ "preempted_ns", title("Preempted"), UNIT_NS }, { "queued_ns", title("Queued"), UNIT_NS }, \
	{ "blocked_ns", title("Blocked"), UNIT_NS }, { "unknown_ns", title("Unknown"), UNIT_NS }, \
	{ "memory_stall_ns", title("Memory stalls"), UNIT_NS }, \
	{ "page_faults", title("Faults"), UNIT_COUNT }, { "mhz", "MHz", UNIT_NUMBER }
/* clang-format on */
#define SHOW(title) title
#define HIDE(title) NULL

static const char *kind_of(const struct family *family)
{
	return family->waiting ? "waiting" : family->kind == TASKS ? "task" : "region";
}

/* What was not recorded is not known to be nothing. */
static void add_ledger(const struct summary *s, struct table *table, const struct map *ledger)
{
	u64 totals[ITEMS];

	ledger_totals(ledger, totals);
	for (enum item part = 0; part < PARTS; part++)
		table_add(table, (struct cell){ totals[part] || summary_sees(s, part),
						.whole = totals[part] });
	table_add(table, (struct cell){ summary_sees(s, ITEM_STALL), .whole = totals[ITEM_STALL] },
		  (struct cell){ summary_sees(s, ITEM_FAULTS), .whole = totals[ITEM_FAULTS] },
		  cell_ratio((double)totals[ITEM_MHZ_NS], (double)totals[ITEM_CLOCKED_NS]));
}

static void tabulate_families(struct summary *s)
{
	static const struct column columns[] = {
		{ "name", "Name", UNIT_TEXT },
		{ "kind", "Kind", UNIT_TEXT },
		SKETCH_COLUMNS,
		LEDGER_COLUMNS(HIDE),
	};
	struct table *table = tables_add(
		&s->tables,
		(struct table){
			"regions", QUESTION, "Regions and tasks", COLUMNS(columns), 12,
			.if_empty =
				"None ended. Mark the program with <ptmark.h>, or record it with --openmp." });

	vec_each(each, &s->families) {
		table_add(table, cell_text((*each)->name), cell_text(kind_of(*each)));
		table_add_sketch(table, &(*each)->durations);
		add_ledger(s, table, &(*each)->ledger);
	}
	table_sort(table, "total_ns");
}

/* A long wait is the effect of another's slowness, so those come after all others. */
static int by_interest(const void *pa, const void *pb)
{
	const struct comparison *a = pa, *b = pb;

	if (!a->excess != !b->excess)
		return COMPARE(!a->excess, !b->excess);
	if (a->family->waiting != b->family->waiting)
		return COMPARE(a->family->waiting, b->family->waiting);
	if (a->excess != b->excess)
		return COMPARE(b->excess, a->excess);
	return COMPARE(a->instance->span.begin, b->instance->span.begin)
		       ?: COMPARE(a->instance->span.row, b->instance->span.row);
}

struct slow_tables {
	struct table *slowest, *parts, *shares;
};

static struct slow_tables add_slow_tables(struct summary *s)
{
	static const struct column slowest[] = {
		{ "instance", "#", UNIT_COUNT },
		{ "name", "Name", UNIT_TEXT },
		{ "kind", NULL, UNIT_TEXT },
		{ "thread", "Thread", UNIT_TEXT },
		{ "begin_ns", "At", UNIT_NS },
		{ "duration_ns", "Took", UNIT_NS },
		{ "median_ns", "Median", UNIT_NS },
		{ "cause", NULL, UNIT_TEXT },
		{ "cause_who", NULL, UNIT_TEXT },
		{ "cause_ns", "More", UNIT_NS },
		{ "cause_text", "Because of", UNIT_TEXT },
		LEDGER_COLUMNS(HIDE),
		{ "typical_page_faults", NULL, UNIT_NUMBER },
		{ "typical_mhz", NULL, UNIT_NUMBER },
	};
	static const struct column by_part[] = {
		{ "instance", "#", UNIT_COUNT },      { "part", NULL, UNIT_TEXT },
		{ "title", "Part", UNIT_TEXT },	      { "ns", "Time", UNIT_NS },
		{ "typical_ns", "Typical", UNIT_NS }, { "details", "Details", UNIT_TEXT },
	};
	static const struct column shares[] = {
		{ "instance", "#", UNIT_COUNT },       { "part", "Part", UNIT_TEXT },
		{ "who", "Who", UNIT_TEXT },	       { "amount", "Amount", UNIT_COUNT },
		{ "typical", "Typical", UNIT_NUMBER },
	};
	struct slow_tables t;

	t.slowest =
		tables_add(&s->tables, (struct table){ "slowest", QUESTION, "The slowest instances",
						       COLUMNS(slowest), SHOWN });
	t.parts = tables_add(&s->tables,
			     (struct table){ "slowest_parts", QUESTION, "Where their time went",
					     COLUMNS(by_part), .hides_rest = true });
	t.shares =
		tables_add(&s->tables, (struct table){ "slowest_shares", QUESTION,
						       "Who had a hand in it", COLUMNS(shares) });
	return t;
}

static void add_parts(struct summary *s, struct slow_tables t, const struct comparison *c)
{
	u64 number = s->slowest.n;

	for (enum item part = 0; part < PARTS; part++)
		if (c->totals[part])
			table_add(
				t.parts, cell_whole(number), cell_text(item_names[part].key),
				cell_text(item_names[part].title), cell_whole(c->totals[part]),
				(struct cell){ c->others, .whole = (u64)(c->typical[part] + 0.5) },
				cell_text(details_of(s, c, part)));
	if (number <= EXPLAINED)
		t.parts->shown = table_rows(t.parts);
	for (enum item item = 0; item < ITEMS; item++) {
		share_list list = shares_in(s, c, item);

		vec_each(share, &list)
			table_add(t.shares, cell_whole(number), cell_text(item_names[item].key),
				  cell_text(share->who), cell_whole(share->amount),
				  cell_ratio(share->typical, !!c->others));
		vec_free(&list);
	}
}

/* Yields a finding, if it stands out enough for one. */
static const char *add_instance(struct summary *s, struct slow_tables t, struct comparison *c)
{
	struct interval span = c->instance->span;

	comparison_fill(c);

	struct cause cause = c->excess ? cause_of(s, c) : (struct cause){ 0 };

	vec_push(&s->slowest, span);
	table_add(t.slowest, cell_whole(s->slowest.n), cell_text(c->family->name),
		  cell_text(kind_of(c->family)), cell_text(summary_row(s, span.row)),
		  cell_whole(span.begin), cell_whole(length_of(span)), cell_whole(c->median),
		  cell_text(cause.key), cell_text(cause.who),
		  (struct cell){ cause.key, .whole = cause.ns }, cell_text(cause.text));
	add_ledger(s, t.slowest, &c->instance->ledger);
	table_add(t.slowest,
		  cell_ratio(c->typical[ITEM_FAULTS], c->others && summary_sees(s, ITEM_FAULTS)),
		  cell_ratio(c->typical[ITEM_MHZ_NS], c->typical[ITEM_CLOCKED_NS]));
	add_parts(s, t, c);
	if (c->excess < MAX(c->median / 2, NOTABLE_NS) || c->family->waiting)
		return NULL;
	return intern_format("\"%s\" took %s at %s, against a median of %s: %s", c->family->name,
			     NS(length_of(span)), NS(span.begin), NS(c->median), cause.text);
}

static const char *tabulate_slowest(struct summary *s)
{
	struct slow_tables tables = add_slow_tables(s);
	VEC(struct comparison) all = { 0 };
	const char *finding = NULL;

	vec_each(family, &s->families) {
		u64 median = sketch_quantile(&(*family)->durations, 50);

		vec_each(instance, &(*family)->slowest) {
			u64 length = length_of(instance->span);

			if (length > median || instance == (*family)->slowest.at)
				vec_push(&all, (struct comparison){ *family, instance, median,
								    length - MIN(length, median) });
		}
	}
	vec_sort(&all, by_interest);
	for (size_t i = 0; i < MIN(all.n, LISTED); i++) {
		const char *its = add_instance(s, tables, &all.at[i]);

		finding = finding ?: its;
	}
	vec_free(&all);
	return finding;
}

static const char *most_of(const struct summary *s, const struct map *ledger, enum item item)
{
	const struct family alone = { 0 };

	return foremost(s, &(struct comparison){ &alone, &(struct instance){ .ledger = *ledger } },
			item);
}

static void tabulate_threads(struct summary *s)
{
	static const struct column columns[] = {
		{ "thread", "Thread", UNIT_TEXT },
		{ "pid", NULL, UNIT_COUNT },
		{ "tid", NULL, UNIT_COUNT },
		LEDGER_COLUMNS(SHOW),
		{ "preempted_by", "Preempted by", UNIT_TEXT },
		{ "woken_by", NULL, UNIT_TEXT },
		{ "top_syscall", NULL, UNIT_TEXT },
		{ "top_function", "Top function", UNIT_TEXT },
		{ "running_ns", NULL, UNIT_NS },
		{ "runnable_ns", NULL, UNIT_NS },
		{ "sleeping_ns", NULL, UNIT_NS },
		{ "uninterruptible_ns", NULL, UNIT_NS },
		{ "wakeups", NULL, UNIT_COUNT },
		{ "wake_delay_ns", NULL, UNIT_NS },
		{ "max_wake_delay_ns", NULL, UNIT_NS },
	};
	struct table *table = tables_add(
		&s->tables, (struct table){ "threads", QUESTION, "Threads", COLUMNS(columns), 8 });

	for (const struct seen_thread *t = s->threads + s->n_cpus + 1; t <= s->threads + s->n_rows;
	     t++) {
		const struct map *ledger = &t->frames[REGIONS].at.at->ledger;
		const struct thread *thread = t->thread;
		bool has_pid = thread && thread->process->pid > 0;

		/* The rows of jobs and GPUs have no states. */
		if (!thread && !t->in_state[STATE_RUNNING])
			continue;
		table_add(table, cell_text(summary_row(s, t->row)),
			  (struct cell){ has_pid, .whole = has_pid ? thread->process->pid : 0 },
			  (struct cell){ thread, .whole = thread ? thread->tid : 0 });
		add_ledger(s, table, ledger);
		table_add(table, cell_text(most_of(s, ledger, PART_PREEMPTED)),
			  cell_text(most_of(s, ledger, PART_BLOCKED)),
			  cell_text(most_of(s, ledger, PART_SYSCALL)),
			  cell_text(most_of(s, ledger, ITEM_SAMPLES)),
			  cell_whole(t->in_state[STATE_RUNNING]),
			  cell_whole(t->in_state[STATE_RUNNABLE]),
			  cell_whole(t->in_state[STATE_BLOCKED]),
			  cell_whole(t->in_state[STATE_UNINTERRUPTIBLE]),
			  cell_whole(t->wake_delays.count), cell_whole(t->wake_delays.total),
			  cell_whole(t->wake_delays.most));
	}
	table_sort(table, "running_ns");
}

const char *tabulate_instances(struct summary *s)
{
	tabulate_families(s);

	const char *finding = tabulate_slowest(s);

	tabulate_threads(s);
	return finding;
}
