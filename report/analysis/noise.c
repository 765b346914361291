/* Who steals my cores? Interrupts and other processes, waiting for one another, and placement. */
#include "report/analysis/parts.h"

#define QUESTION "Who steals my cores?"
#define NOTABLE_SHARE 0.01

/* A theft's key: the CPU's row or 0 for all, whether the victim waited, the kind, and who. */
static u64 theft_key(u32 row, const struct theft *theft)
{
	return key_pair(row << 2 | theft->from_waiting << 1 |
				(theft->thief >> WHO_BITS == PART_IRQ),
			theft->thief);
}

static void settle(struct summary *s, const struct seen_cpu *c, struct theft *theft)
{
	if (theft->ns)
		sketch_add(sketches_at(&s->thefts, theft_key(c->row, theft)), theft->ns);
	theft->ns = 0;
}

static void steal(struct summary *s, const struct seen_cpu *c, struct theft *theft,
		  bool from_waiting, u64 ns)
{
	if (theft->from_waiting != from_waiting)
		settle(s, c, theft);
	theft->from_waiting = from_waiting;
	theft->ns += ns;
}

/* However many wait for it, a CPU is taken once; and with its taker, whatever interrupts that. */
static void charge_owner(struct summary *s, struct seen_cpu *c, u64 now, u64 ns)
{
	bool robbed = false, all_wait = true;

	for (size_t i = 0; i < c->ousted.n && all_wait; i++) {
		const struct seen_thread *t = c->ousted.at[i];

		robbed |= t->of_program;
		all_wait = !t->of_program || t->waiting;
	}
	if (robbed)
		c->uncharged_since = now;
	if (robbed && c->owner == OWNER_PROGRAM) {
		c->shared_ns += ns;
	} else if (robbed && c->owner > OWNER_UNKNOWN) {
		c->preemption.thief = item_key(PART_PREEMPTED, c->owner);
		steal(s, c, &c->preemption, all_wait, ns);
	}
}

void cpu_advance(struct summary *s, struct seen_cpu *c, u64 now)
{
	u64 ns = now - c->since;

	if (!ns)
		return;
	c->since = now;

	if (c->guest)
		thread_advance(c->guest, now);
	if (c->depth && c->guest && c->guest->of_program)
		steal(s, c, &c->interrupts[c->depth - 1], c->guest->waiting, ns);
	if (c->ousted.n)
		charge_owner(s, c, now, ns);
}

/* The track shows the innermost. Going back to an outer one ends those within. */
void noise_interrupt(struct summary *s, struct seen_cpu *c, u64 value)
{
	u64 thief = item_key(PART_IRQ, value);
	unsigned depth = value ? c->depth : 0;

	while (depth && c->interrupts[depth - 1].thief != thief)
		depth--;
	if (value && !depth && c->depth < INTERRUPT_DEPTH) {
		c->interrupts[c->depth++] = (struct theft){ thief };
		return;
	}
	while (c->depth > depth)
		settle(s, c, &c->interrupts[--c->depth]);
}

void noise_end_preemption(struct summary *s, struct seen_cpu *c)
{
	settle(s, c, &c->preemption);
}

static void end_turn(struct seen_cpu *c, u64 now)
{
	if (c->owner > OWNER_UNKNOWN && c->uncharged_since < now)
		c->turns[c->n_turns++ % TURNS_KEPT] =
			(struct turn){ c->owner, c->uncharged_since, now };
	c->uncharged_since = now;
}

void noise_hand_over(struct summary *s, struct seen_cpu *c, u64 owner, u64 now)
{
	vec_each(ousted, &c->ousted)
		thread_advance(*ousted, now);
	noise_end_preemption(s, c);
	end_turn(c, now);
	c->owner = owner;
}

/* Which CPU a woken thread waited for is known once it gets it. Its wait for others was over. */
void noise_queued(struct summary *s, struct seen_cpu *c, const struct seen_thread *t, u64 now)
{
	u64 woken = t->woken_at - 1;

	if (!t->of_program)
		return;
	end_turn(c, now);
	for (u64 back = 1; back <= MIN(c->n_turns, TURNS_KEPT); back++) {
		struct turn *turn = &c->turns[(c->n_turns - back) % TURNS_KEPT];
		u64 from = MAX(turn->from, woken);

		if (turn->to <= woken)
			break;
		settle(s, c,
		       &(struct theft){ item_key(PART_PREEMPTED, turn->owner), turn->to - from });
		turn->to = from;
	}
}

void noise_seat(struct seen_cpu *c, struct seen_thread *guest, u64 now)
{
	struct seen_core *core = c->core;

	if (core) {
		core->shared_ns += core->busy > 1 ? now - core->since : 0;
		core->since = now;
		core->busy += (guest && guest->of_program) - (c->guest && c->guest->of_program);
	}
	c->guest = guest;
}

/* Whom a wait is for shows only near its end, so it is not booked as it goes. */
void noise_book_wait(const struct summary *s, struct seen_thread *t, u64 now)
{
	t = t->host ?: t;
	if (t->waiting && t->thread) {
		u64 came = MAX(s->team.last_came, t->wait_booked);

		thread_book(t, item_key(ITEM_WAITING, s->team.last), came - t->wait_booked);
		thread_book(t, item_key(ITEM_WAITING, 0), now - came);
	}
	t->wait_booked = now;
}

/* The time that threads wait is shared out among those that work meanwhile, and ever wait. */
void noise_set_waiting(struct summary *s, struct seen_thread *t, unsigned waiting, u64 now)
{
	/* A fiber's waiting shows on its thread too. */
	if (!t->thread) {
		t->waiting = waiting;
		return;
	}

	bool comes = waiting && !t->waiting;

	noise_book_wait(s, t, now);
	if (s->team.working)
		s->team.each += (double)(now - s->team.since) * s->team.waiting / s->team.working;
	else
		s->team.unclaimed += (now - s->team.since) * s->team.waiting;
	s->team.since = now;
	/* Only when a thread first waits does it show that the others were waiting for it. */
	if (waiting && !t->has_waited)
		t->held_up += (double)s->team.unclaimed;
	if (!waiting != !t->waiting)
		s->team.unclaimed = 0;
	t->held_up += t->holds_up ? s->team.each - t->held_up_from : 0;
	t->waited += t->waiting ? now - t->waiting_since : 0;
	s->team.working -= t->holds_up;
	s->team.waiting -= !!t->waiting;

	t->waiting = waiting;
	t->has_waited |= waiting;
	t->holds_up = t->has_waited && !waiting && t->state != STATE_NOT_ALIVE;
	t->held_up_from = s->team.each;
	t->waiting_since = now;
	s->team.working += t->holds_up;
	s->team.waiting += !!waiting;
	if (comes && !s->team.working) {
		s->team.last = t->row;
		s->team.last_came = now;
	}
}

static void add_theft(const struct summary *s, struct table *table,
		      const struct keyed_sketch *theft)
{
	bool is_interrupt = theft->key >> 32 & 1;
	const char *thief =
		summary_label(s, is_interrupt ? TYPE_INTERRUPT : TYPE_OWNER, (u32)theft->key);
	const char *kind = !is_interrupt					       ? "process"
			   : skip_prefix(thief, "softirq ")			       ? "softirq"
			   : streq(thief, "local_timer") || streq(thief, "arch_timer") ? "tick"
										       : "irq";

	table_add(table, cell_text(thief), cell_text(kind),
		  cell_text(theft->key >> 33 & 1 ? "waiting" : "working"));
	table_add_sketch(table, &theft->sketch);
}

/* If no program is known, every thread that has a row stands for it. */
static const char *victim_of(const struct summary *s)
{
	return s->tables.program ? "the program" : "the threads shown";
}

static const struct table *tabulate_thefts(struct summary *s)
{
	static const struct column columns[] = {
		{ "cpu", "CPU", UNIT_TEXT },
		{ "thief", "Thief", UNIT_TEXT },
		{ "kind", "Kind", UNIT_TEXT },
		{ "victim", "From a thread", UNIT_TEXT },
		SKETCH_COLUMNS,
	};
	const char *title =
		intern_format("Time taken from %s%s", victim_of(s),
			      summary_sees(s, PART_IRQ) && !summary_sees(s, PART_PREEMPTED)
				      ? " by interrupts; for processes, record with -a"
				      : "");
	struct table *all = tables_add(
		&s->tables,
		(struct table){
			"noise", QUESTION, title, columns + 1, COUNT(columns) - 1, 8,
			.if_empty =
				summary_sees(s, PART_PREEMPTED)
					? "None was seen."
					: "Not known. Record with -a, which takes privilege." });
	struct table *by_cpu =
		tables_add(&s->tables, (struct table){ "noise_by_cpu", QUESTION, "The same by CPU",
						       COLUMNS(columns), 6 });
	struct sketches merged = { 0 };

	vec_each(theft, &s->thefts.all) {
		sketch_merge(sketches_at(&merged, (*theft)->key & (BIT(34) - 1)),
			     &(*theft)->sketch);
		table_add(by_cpu, cell_text(summary_cpu(s, &s->cpus[(*theft)->key >> 34])));
		add_theft(s, by_cpu, *theft);
	}
	vec_each(theft, &merged.all)
		add_theft(s, all, *theft);
	sketches_free(&merged);
	table_sort(all, "total_ns");
	table_sort(by_cpu, "total_ns");
	return all;
}

static const struct table *tabulate_waiting(struct summary *s)
{
	static const struct column columns[] = {
		{ "thread", "Thread", UNIT_TEXT },
		{ "held_up_ns", "Others waited for it", UNIT_NS },
		{ "waited_ns", "It waited", UNIT_NS },
		{ "waited_share", "Of its time", UNIT_SHARE },
	};
	struct table *table = tables_add(&s->tables, (struct table){ "waiting", QUESTION,
								     "Who the others waited for",
								     COLUMNS(columns), 4 });

	for (const struct seen_thread *t = s->threads + s->n_cpus + 1; t <= s->threads + s->n_rows;
	     t++)
		if (t->has_waited)
			table_add(table, cell_text(summary_row(s, t->row)),
				  cell_whole((u64)(t->held_up + 0.5)), cell_whole(t->waited),
				  cell_ratio((double)t->waited,
					     (double)(s->tables.duration -
						      t->in_state[STATE_NOT_ALIVE])));
	table_sort(table, "held_up_ns");
	return table;
}

static const struct table *tabulate_placement(struct summary *s)
{
	static const struct column by_thread[] = {
		{ "thread", "Thread", UNIT_TEXT },
		{ "migrations", "Migrations", UNIT_COUNT },
		{ "behind_own_ns", "Ousted by the program's own", UNIT_NS },
	};
	static const struct column by_place[] = { { "place", "Place", UNIT_TEXT },
						  { "kind", NULL, UNIT_TEXT },
						  { "shared_ns", "Time", UNIT_NS } };
	struct table *threads =
		tables_add(&s->tables, (struct table){ "placement", QUESTION, "Placement",
						       COLUMNS(by_thread), 4 });
	struct table *places =
		tables_add(&s->tables, (struct table){ "sharing", QUESTION,
						       "Busy threads that shared a CPU or a core",
						       COLUMNS(by_place), 4 });

	for (const struct seen_thread *t = s->threads + s->n_cpus + 1; t <= s->threads + s->n_rows;
	     t++)
		if (t->of_program && (t->migrations || t->shared_ns))
			table_add(threads, cell_text(summary_row(s, t->row)),
				  cell_whole(t->migrations), cell_whole(t->shared_ns));
	for (struct seen_cpu *c = s->cpus + 1; c <= s->cpus + s->n_cpus; c++) {
		if (c->shared_ns)
			table_add(places, cell_text(summary_cpu(s, c)), cell_text("cpu"),
				  cell_whole(c->shared_ns));
		if (!c->core || !c->core->shared_ns)
			continue;
		table_add(places, cell_text(intern_format("the core of %s", summary_cpu(s, c))),
			  cell_text("core"), cell_whole(c->core->shared_ns));
		c->core->shared_ns = 0;
	}
	table_sort(threads, "migrations");
	table_sort(threads, "behind_own_ns");
	table_sort(places, "shared_ns");
	return places;
}

struct stragglers {
	size_t count;
	u64 held_up, lead; /* of them all: in total, and beyond the next thread's */
};

/* The threads above the widest gap in the upper half of the ranking. */
static struct stragglers find_stragglers(const struct table *waiting)
{
	struct stragglers found = { 0 };
	u64 total = 0, widest = 0;

	for (size_t count = 1; count <= table_rows(waiting) / 2; count++) {
		u64 last = table_at(waiting, count - 1, "held_up_ns")->whole;
		u64 gap = last - table_at(waiting, count, "held_up_ns")->whole;

		total += last;
		if (gap > widest) {
			widest = gap;
			found = (struct stragglers){ count, total, count * gap };
		}
	}
	return found;
}

const char *tabulate_noise(struct summary *s)
{
	const struct table *thefts = tabulate_thefts(s), *waiting = tabulate_waiting(s),
			   *sharing = tabulate_placement(s);
	size_t worst = 0;
	u64 running = 0, stalled = 0, totals[ITEMS];

	for (const struct seen_thread *t = s->threads + s->n_cpus + 1; t <= s->threads + s->n_rows;
	     t++) {
		if (!t->of_program || !t->thread)
			continue;
		ledger_totals(&t->frames[REGIONS].at.at->ledger, totals);
		running += t->in_state[STATE_RUNNING];
		stalled += totals[ITEM_STALL];
	}
	while (worst < table_rows(thefts) &&
	       !streq(table_at(thefts, worst, "victim")->text, "working"))
		worst++;

	u64 stolen = worst < table_rows(thefts) ? table_at(thefts, worst, "total_ns")->whole : 0;
	struct stragglers late = find_stragglers(waiting);
	u64 shared = table_rows(sharing) && streq(table_at(sharing, 0, "kind")->text, "cpu")
			     ? table_at(sharing, 0, "shared_ns")->whole
			     : 0;

	if (stalled > MAX(late.lead, MAX(stolen, shared)))
		return intern_format("reclaim and compaction of memory held up %s for %s",
				     victim_of(s), NS(stalled));
	if (late.lead > MAX(stolen, shared) && (double)late.lead > NOTABLE_SHARE * (double)running)
		return intern_format("the others waited %s for %s%s", NS(late.held_up),
				     table_at(waiting, 0, "thread")->text,
				     late.count > 1 ? intern_format(" and %zu more", late.count - 1)
						    : "");
	if (shared > stolen)
		return intern_format("%s took turns on %s for %s",
				     s->tables.program ? "the program's threads" : "threads",
				     table_at(sharing, 0, "place")->text, NS(shared));
	return stolen ? intern_format("%s took the most from %s: %s, against %s that %s ran",
				      table_at(thefts, worst, "thief")->text, victim_of(s),
				      NS(stolen), NS(running), s->tables.program ? "it" : "they")
		      : NULL;
}
