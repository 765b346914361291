/* Why was it slow? Regions and tasks by name, their slowest instances, and threads. */
#include "views/summary/parts.h"

#define QUESTION "Why was it slow?"
#define LISTED 100 /* instances */
#define SHOWN 5
#define EXPLAINED 3
#define NAMED 3 /* of those who had a hand in one part */
#define FEW_FAULTS 16
#define SLOWEST_FAULT_NS \
	200000 /* a huge page that is cleared; fewer faults than that allows explain nothing */
#define SLOWER_CLOCK 0.9
#define NOTABLE_NS 100000

static const struct {
	const char *key, *title;
} parts[PARTS] = {
	[PART_OWN] = { "own", "own code" },
	[PART_SYSCALL] = { "syscall", "system calls" },
	[PART_IRQ] = { "irq", "IRQs" },
	[PART_SOFT_IRQ] = { "softirq", "soft IRQs" },
	[PART_PREEMPTED] = { "preempted", "preempted" },
	[PART_QUEUED] = { "queued", "waiting for a CPU" },
	[PART_BLOCKED] = { "blocked", "blocked" },
	[PART_UNKNOWN] = { "unknown", "unknown" },
};

/* clang-format off */
#define LEDGER_COLUMNS(title) \
	{ "own_ns", title("Own code"), UNIT_NS }, { "syscall_ns", title("Syscalls"), UNIT_NS }, \
	{ "irq_ns", title("IRQs"), UNIT_NS }, { "softirq_ns", title("Soft IRQs"), UNIT_NS }, \
	{ "preempted_ns", title("Preempted"), UNIT_NS }, { "queued_ns", title("Queued"), UNIT_NS }, \
	{ "blocked_ns", title("Blocked"), UNIT_NS }, { "unknown_ns", title("Unknown"), UNIT_NS }, \
	{ "page_faults", title("Faults"), UNIT_COUNT }, { "mhz", "MHz", UNIT_NUMBER }
/* clang-format on */
#define SHOW(title) title
#define HIDE(title) NULL

static const char *const kind_names[] = { [REGIONS] = "region", [TASKS] = "task" };

/* An instance beside the mean of the others of its name, without the slow ones if there are enough.
 */
struct comparison {
	const struct family *family;
	const struct instance *instance;
	u64 median, excess, others;
	u64 totals[ITEMS];
	double typical[ITEMS];
};

static size_t left_out(const struct family *family)
{
	return family->durations.count > 2 * SLOWEST_OF_A_NAME ? family->slowest.n : 0;
}

static double typical_of(const struct comparison *c, u64 key)
{
	u64 sum = map_get(&c->family->ledger, key);

	for (size_t i = 0; i < left_out(c->family); i++)
		sum -= map_get(&c->family->slowest.at[i].ledger, key);
	if (!left_out(c->family))
		sum -= map_get(&c->instance->ledger, key);
	return c->others ? (double)sum / (double)c->others : 0;
}

static void compare(struct comparison *c)
{
	c->others = c->family->durations.count - (left_out(c->family) ?: 1);
	ledger_totals(&c->instance->ledger, c->totals);
	map_each(slot, &c->family->ledger)
		c->typical[slot->key >> WHO_BITS] += typical_of(c, slot->key);
}

static const char *thread_label(const struct thread *thread)
{
	if (thread->idle)
		return "the idle task";
	return name_format("%s %d", thread->name ?: "thread", thread->tid);
}

static const char *who_is(const struct summary *s, u64 key)
{
	static const u32 types[ITEMS] = {
		[PART_SYSCALL] = TYPE_SYSCALL,	  [PART_IRQ] = TYPE_INTERRUPT,
		[PART_SOFT_IRQ] = TYPE_INTERRUPT, [PART_PREEMPTED] = TYPE_OWNER,
		[PART_BLOCKED] = TYPE_INTERRUPT,  [ITEM_BLOCKED_IN] = TYPE_SYSCALL,
		[ITEM_STALL] = TYPE_STALL,	  [ITEM_SAMPLES] = TYPE_SAMPLE,
	};
	enum item item = key >> WHO_BITS;
	u64 who = item_who(key);

	if (item == PART_BLOCKED && (who & NOTE_BY_THREAD))
		return thread_label((
			const void
				*)(uintptr_t)(who -
					      NOTE_BY_THREAD)); // NOLINT(performance-no-int-to-ptr)
	return types[item] && (who || item == PART_PREEMPTED) ? summary_label(s, types[item], who)
							      : NULL;
}

struct share {
	const char *who;
	u64 amount;
	double typical;
};

typedef VEC(struct share) share_list;

static int by_excess(const void *pa, const void *pb)
{
	const struct share *a = pa, *b = pb;

	return COMPARE((double)b->amount - b->typical, (double)a->amount - a->typical)
		       ?: strcmp(a->who, b->who);
}

/* Those with a hand in an item, by how much more they had than is typical. The caller frees. */
static share_list shares_in(const struct summary *s, const struct comparison *c, enum item item)
{
	share_list list = { 0 };

	map_each(slot, &c->instance->ledger)
		if (slot->key >> WHO_BITS == item && who_is(s, slot->key))
			vec_push(&list, (struct share){ who_is(s, slot->key), slot->value,
							typical_of(c, slot->key) });
	vec_sort(&list, by_excess);
	return list;
}

static const char *foremost(const struct summary *s, const struct comparison *c, enum item item)
{
	share_list list = shares_in(s, c, item);
	const char *who = list.n ? list.at->who : NULL;

	vec_free(&list);
	return who;
}

static void add_shares(buffer *text, const struct summary *s, const struct comparison *c,
		       enum item item, const char *lead)
{
	share_list list = shares_in(s, c, item);

	for (size_t i = 0; i < MIN(list.n, NAMED); i++) {
		buffer_printf(text, "%s%s%s",
			      i		? ", "
			      : text->n ? "; "
					: "",
			      i ? "" : lead, list.at[i].who);
		if (item == ITEM_SAMPLES)
			buffer_printf(text, " %llu (typically %.3g)", list.at[i].amount,
				      list.at[i].typical);
		else if (list.n > 1 || item == ITEM_STALL)
			buffer_printf(text, " %s", NS(list.at[i].amount));
	}
	vec_free(&list);
}

static double mhz_in(double mhz_ns, double ns)
{
	return ns ? mhz_ns / ns : 0;
}

static const char *details_of(const struct summary *s, const struct comparison *c, enum item part)
{
	double mhz = mhz_in((double)c->totals[ITEM_MHZ_NS], (double)c->totals[ITEM_CLOCKED_NS]);
	buffer text = { 0 };

	if (part == PART_OWN && c->totals[ITEM_FAULTS])
		buffer_printf(&text, "%llu page fault%s (typically %.3g)", c->totals[ITEM_FAULTS],
			      plural(c->totals[ITEM_FAULTS]), c->typical[ITEM_FAULTS]);
	if (part == PART_OWN && mhz)
		buffer_printf(&text, "%s%.0f MHz (typically %.0f)", text.n ? "; " : "", mhz,
			      mhz_in(c->typical[ITEM_MHZ_NS], c->typical[ITEM_CLOCKED_NS]));
	if (part == PART_OWN) {
		add_shares(&text, s, c, ITEM_STALL, "");
		add_shares(&text, s, c, ITEM_SAMPLES, "samples in ");
	}
	if (part == PART_BLOCKED)
		add_shares(&text, s, c, ITEM_BLOCKED_IN, "in ");
	add_shares(&text, s, c, part,
		   part == PART_BLOCKED	    ? "woken by "
		   : part == PART_PREEMPTED ? "by "
					    : "");

	const char *details = text.n ? name_of(buffer_text(&text)) : NULL;

	vec_free(&text);
	return details;
}

struct cause {
	const char *key, *who, *text;
	u64 ns;
};

/* "Own code" is no answer. */
static void explain_own(const struct summary *s, const struct comparison *c, struct cause *cause)
{
	double mhz = mhz_in((double)c->totals[ITEM_MHZ_NS], (double)c->totals[ITEM_CLOCKED_NS]);
	double usual = mhz_in(c->typical[ITEM_MHZ_NS], c->typical[ITEM_CLOCKED_NS]);
	double lost_to_clock = mhz && mhz < SLOWER_CLOCK * usual
				       ? (double)c->totals[PART_OWN] * (1 - mhz / usual)
				       : 0;
	const char *stall = foremost(s, c, ITEM_STALL), *function = foremost(s, c, ITEM_SAMPLES);
	double more_faults = (double)c->totals[ITEM_FAULTS] - c->typical[ITEM_FAULTS];

	if (stall && c->totals[ITEM_STALL] > cause->ns / 2)
		*cause = (struct cause){ "memory_stall", stall, stall, cause->ns };
	else if (more_faults > FEW_FAULTS + c->typical[ITEM_FAULTS] &&
		 more_faults * SLOWEST_FAULT_NS > (double)cause->ns)
		*cause = (struct cause){ "page_faults", NULL,
					 name_format("%llu page faults", c->totals[ITEM_FAULTS]),
					 cause->ns };
	else if (lost_to_clock > (double)cause->ns / 2)
		*cause = (struct cause){ "frequency", NULL,
					 name_format("%.0f MHz in place of %.0f", mhz, usual),
					 cause->ns };
	else
		*cause = (struct cause){ "work", function,
					 function ? name_format("more work in %s", function)
						  : "more work in its own code",
					 cause->ns };
}

static struct cause cause_of(const struct summary *s, const struct comparison *c)
{
	enum item worst = PART_OWN;

	for (enum item part = 0; part < PARTS; part++)
		if ((double)c->totals[part] - c->typical[part] >
		    (double)c->totals[worst] - c->typical[worst])
			worst = part;

	struct cause cause = { parts[worst].key, foremost(s, c, worst), parts[worst].title,
			       (u64)MAX((double)c->totals[worst] - c->typical[worst] + 0.5, 0) };
	const char *call = foremost(s, c, ITEM_BLOCKED_IN);

	if (worst == PART_OWN)
		explain_own(s, c, &cause);
	else if (worst == PART_BLOCKED)
		cause.text = name_format("blocked%s%s%s%s", call ? " in " : "", call ?: "",
					 cause.who ? ", woken by " : "", cause.who ?: "");
	else if (worst == PART_UNKNOWN)
		cause.text = "not recorded";
	else if (cause.who)
		cause.text = name_format(worst == PART_PREEMPTED ? "preempted by %s"
					 : worst == PART_SYSCALL ? "the system call %s"
								 : "the interrupt %s",
					 cause.who);
	return cause;
}

static void add_ledger(struct table *table, const struct map *ledger)
{
	u64 totals[ITEMS];

	ledger_totals(ledger, totals);
	for (enum item part = 0; part < PARTS; part++)
		table_add(table, cell_whole(totals[part]));
	table_add(table, cell_whole(totals[ITEM_FAULTS]),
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
	struct table *table =
		tables_add(&s->tables, (struct table){ "regions", QUESTION, "Regions and tasks",
						       COLUMNS(columns), 12 });

	vec_each(each, &s->families) {
		table_add(table, cell_text((*each)->name),
			  cell_text((*each)->waiting ? "waiting" : kind_names[(*each)->kind]));
		table_add_sketch(table, &(*each)->durations);
		add_ledger(table, &(*each)->ledger);
	}
	table_sort(table, "total_ns");
}

/* A long wait is the effect of another's slowness, so those come after all others. */
static int by_interest(const void *pa, const void *pb)
{
	const struct comparison *a = pa, *b = pb;

	return COMPARE(!a->excess, !b->excess) ?: COMPARE(a->family->waiting, b->family->waiting) ?: COMPARE(b->excess, a->excess) ?:
	       COMPARE(a->instance->span.begin, b->instance->span.begin) ?: COMPARE(a->instance->span.row, b->instance->span.row);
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
	static const char *const other_keys[ITEMS] = { [ITEM_BLOCKED_IN] = "blocked_in",
						       [ITEM_STALL] = "memory_stall",
						       [ITEM_SAMPLES] = "samples" };
	u64 number = s->slowest.n;

	for (enum item part = 0; part < PARTS; part++)
		if (c->totals[part])
			table_add(
				t.parts, cell_whole(number), cell_text(parts[part].key),
				cell_text(parts[part].title), cell_whole(c->totals[part]),
				(struct cell){ c->others, .whole = (u64)(c->typical[part] + 0.5) },
				cell_text(details_of(s, c, part)));
	if (number <= EXPLAINED)
		t.parts->shown = table_rows(t.parts);
	for (enum item item = 0; item < ITEMS; item++) {
		share_list list = shares_in(s, c, item);

		vec_each(share, &list)
			table_add(t.shares, cell_whole(number),
				  cell_text(item < PARTS ? parts[item].key : other_keys[item]),
				  cell_text(share->who), cell_whole(share->amount),
				  cell_ratio(share->typical, !!c->others));
		vec_free(&list);
	}
}

/* Yields a finding, if it stands out enough for one. */
static const char *add_instance(struct summary *s, struct slow_tables t, struct comparison *c)
{
	struct occasion span = c->instance->span;

	compare(c);

	struct cause cause = c->excess ? cause_of(s, c) : (struct cause){ 0 };

	vec_push(&s->slowest, span);
	table_add(t.slowest, cell_whole(s->slowest.n), cell_text(c->family->name),
		  cell_text(c->family->waiting ? "waiting" : kind_names[c->family->kind]),
		  cell_text(summary_row(s, span.row)), cell_whole(span.begin),
		  cell_whole(span.end - span.begin), cell_whole(c->median), cell_text(cause.key),
		  cell_text(cause.who), (struct cell){ cause.key, .whole = cause.ns },
		  cell_text(cause.text));
	add_ledger(t.slowest, &c->instance->ledger);
	table_add(t.slowest, cell_ratio(c->typical[ITEM_FAULTS], !!c->others),
		  cell_ratio(c->typical[ITEM_MHZ_NS], c->typical[ITEM_CLOCKED_NS]));
	add_parts(s, t, c);
	if (c->excess < MAX(c->median / 2, NOTABLE_NS) || c->family->waiting)
		return NULL;
	return name_format("\"%s\" took %s at %s, against a median of %s: %s", c->family->name,
			   NS(span.end - span.begin), NS(span.begin), NS(c->median), cause.text);
}

static const char *tabulate_slowest(struct summary *s)
{
	struct slow_tables tables = add_slow_tables(s);
	VEC(struct comparison) all = { 0 };
	const char *finding = NULL;

	vec_each(family, &s->families) {
		u64 median = sketch_quantile(&(*family)->durations, 50);

		vec_each(instance, &(*family)->slowest) {
			u64 length = instance->span.end - instance->span.begin;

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
		add_ledger(table, ledger);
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
