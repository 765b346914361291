#include "report/analysis/causes.h"

#define NAMED 3 /* of those who had a hand in one part */
#define FEW_FAULTS 16
#define SLOWEST_FAULT_NS 50000 /* faults are not blamed for more than this each */
#define SLOWER_CLOCK 0.9

const struct item_name item_names[ITEMS] = {
	[PART_OWN] = { "own", "own code" },
	[PART_SYSCALL] = { "syscall", "system calls" },
	[PART_IRQ] = { "irq", "IRQs" },
	[PART_SOFT_IRQ] = { "softirq", "soft IRQs" },
	[PART_PREEMPTED] = { "preempted", "preempted" },
	[PART_QUEUED] = { "queued", "waiting for a CPU" },
	[PART_BLOCKED] = { "blocked", "blocked" },
	[PART_UNKNOWN] = { "unknown", "unknown" },
	[ITEM_BLOCKED_IN] = { "blocked_in" },
	[ITEM_WAITING] = { "waiting", "waiting for others" },
	[ITEM_STALL] = { "memory_stall" },
	[ITEM_SAMPLES] = { "samples" },
};

/* How many of the slowest are not typical: the first, and any other above the median. */
static size_t left_out(const struct comparison *c)
{
	const struct instance *slowest = c->family->slowest.at;
	size_t count = 1;

	while (count < c->family->slowest.n && length_of(slowest[count].span) > c->median)
		count++;
	return count;
}

static double typical_of(const struct comparison *c, u64 key)
{
	u64 sum = map_get(&c->family->ledger, key);

	if (!c->others)
		return 0;
	for (size_t i = 0; i < c->family->durations.count - c->others; i++)
		sum -= map_get(&c->family->slowest.at[i].ledger, key);
	return (double)sum / (double)c->others;
}

void comparison_fill(struct comparison *c)
{
	c->others = c->family->durations.count - left_out(c);
	ledger_totals(&c->instance->ledger, c->totals);
	map_each(slot, &c->family->ledger)
		c->typical[slot->key >> WHO_BITS] += typical_of(c, slot->key);
}

static const char *thread_label(u64 waker)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const struct thread *thread = (const void *)(uintptr_t)(waker - ANNOTATION_BY_THREAD);

	if (thread->idle)
		return "the idle task";
	return intern_format("%s %d", thread->name ?: "thread", thread->tid);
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

	if (item == PART_BLOCKED && (who & ANNOTATION_BY_THREAD))
		return thread_label(who);
	if (item == ITEM_WAITING && who)
		return summary_row(s, who);
	return types[item] && who ? summary_label(s, types[item], who) : NULL;
}

static int by_excess(const void *pa, const void *pb)
{
	const struct share *a = pa, *b = pb;

	return COMPARE((double)b->amount - b->typical, (double)a->amount - a->typical)
		       ?: strcmp(a->who, b->who);
}

share_list shares_in(const struct summary *s, const struct comparison *c, enum item item)
{
	share_list list = { 0 };

	map_each(slot, &c->instance->ledger)
		if (slot->key >> WHO_BITS == item && who_is(s, slot->key))
			vec_push(&list, (struct share){ who_is(s, slot->key), slot->value,
							typical_of(c, slot->key) });
	vec_sort(&list, by_excess);
	return list;
}

const char *foremost(const struct summary *s, const struct comparison *c, enum item item)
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

static enum item longest_part(const struct comparison *c)
{
	enum item longest = PART_OWN;

	for (enum item part = 0; part < PARTS; part++)
		if (c->totals[part] > c->totals[longest])
			longest = part;
	return longest;
}

const char *details_of(const struct summary *s, const struct comparison *c, enum item part)
{
	double mhz = mhz_in((double)c->totals[ITEM_MHZ_NS], (double)c->totals[ITEM_CLOCKED_NS]);
	buffer text = { 0 };

	if (part == PART_OWN && c->totals[ITEM_FAULTS])
		buffer_printf(&text, "%llu page fault%s (typically %.3g)", c->totals[ITEM_FAULTS],
			      plural(c->totals[ITEM_FAULTS]), c->typical[ITEM_FAULTS]);
	if (part == PART_OWN && mhz)
		buffer_printf(&text, "%s%.0f MHz (typically %.0f)", text.n ? "; " : "", mhz,
			      mhz_in(c->typical[ITEM_MHZ_NS], c->typical[ITEM_CLOCKED_NS]));
	if (part == longest_part(c))
		add_shares(&text, s, c, ITEM_STALL, "");
	if (part == PART_OWN)
		add_shares(&text, s, c, ITEM_SAMPLES, "samples in ");
	if (part == PART_BLOCKED)
		add_shares(&text, s, c, ITEM_BLOCKED_IN, "in ");
	add_shares(&text, s, c, part,
		   part == PART_BLOCKED	    ? "woken by "
		   : part == PART_PREEMPTED ? "by "
					    : "");

	const char *details = text.n ? intern(buffer_text(&text)) : NULL;

	vec_free(&text);
	return details;
}

/* Whatever was not recorded passes for the program's own code. */
static const char *more_work(const struct summary *s, const char *function)
{
	if (function)
		return intern_format("more work in %s", function);
	if (summary_sees(s, PART_SYSCALL) && summary_sees(s, PART_IRQ) &&
	    summary_sees(s, ITEM_FAULTS))
		return "more work in its own code";
	return "more time on the CPU, in its own code or the kernel's";
}

/* "Own code" is no answer. */
static void explain_own(const struct summary *s, const struct comparison *c, struct cause *cause)
{
	double mhz = mhz_in((double)c->totals[ITEM_MHZ_NS], (double)c->totals[ITEM_CLOCKED_NS]);
	double usual = mhz_in(c->typical[ITEM_MHZ_NS], c->typical[ITEM_CLOCKED_NS]);
	double lost_to_clock = mhz && mhz < SLOWER_CLOCK * usual
				       ? (double)c->totals[PART_OWN] * (1 - mhz / usual)
				       : 0;
	const char *function = foremost(s, c, ITEM_SAMPLES);
	double more_faults = (double)c->totals[ITEM_FAULTS] - c->typical[ITEM_FAULTS];

	if (more_faults > FEW_FAULTS + c->typical[ITEM_FAULTS] &&
	    more_faults * SLOWEST_FAULT_NS > (double)cause->ns)
		*cause = (struct cause){ "page_faults", NULL,
					 intern_format("%llu page faults", c->totals[ITEM_FAULTS]),
					 cause->ns };
	else if (lost_to_clock > (double)cause->ns / 2)
		*cause = (struct cause){ "frequency", NULL,
					 intern_format("%.0f MHz in place of %.0f", mhz, usual),
					 cause->ns };
	else
		*cause = (struct cause){ "work", function, more_work(s, function), cause->ns };
}

static struct cause explain_wait(const struct summary *s, const struct comparison *c, u64 ns)
{
	struct cause cause = { item_names[ITEM_WAITING].key, NULL, item_names[ITEM_WAITING].title,
			       ns };
	share_list late = shares_in(s, c, ITEM_WAITING);

	if (late.n && late.at->amount > ns / 2) {
		cause.who = late.at->who;
		cause.text = intern_format("%s, of whom %s came last", cause.text, cause.who);
	}
	vec_free(&late);
	return cause;
}

static u64 growth_of(const struct comparison *c, enum item item)
{
	return (u64)MAX((double)c->totals[item] - c->typical[item] + 0.5, 0);
}

struct cause cause_of(const struct summary *s, const struct comparison *c)
{
	/* Whatever befalls a thread while it waits is not why the wait is long. */
	if (growth_of(c, ITEM_WAITING) > c->excess / 2)
		return explain_wait(s, c, growth_of(c, ITEM_WAITING));

	/* Reclaim runs, sleeps and queues by turns, and is the reason for all three. */
	const char *stall = foremost(s, c, ITEM_STALL);

	if (stall && growth_of(c, ITEM_STALL) > c->excess / 2)
		return (struct cause){ item_names[ITEM_STALL].key, stall, stall,
				       growth_of(c, ITEM_STALL) };

	enum item worst = PART_OWN;

	for (enum item part = 0; part < PARTS; part++)
		if ((double)c->totals[part] - c->typical[part] >
		    (double)c->totals[worst] - c->typical[worst])
			worst = part;

	struct cause cause = { item_names[worst].key, foremost(s, c, worst),
			       item_names[worst].title, growth_of(c, worst) };
	const char *call = foremost(s, c, ITEM_BLOCKED_IN);

	if (worst == PART_OWN)
		explain_own(s, c, &cause);
	else if (worst == PART_BLOCKED)
		cause.text = intern_format("blocked%s%s%s%s", call ? " in " : "", call ?: "",
					   cause.who ? ", woken by " : "", cause.who ?: "");
	else if (worst == PART_UNKNOWN)
		cause.text = "time that was not recorded";
	else if (cause.who)
		cause.text = intern_format(worst == PART_PREEMPTED ? "preempted by %s"
					   : worst == PART_SYSCALL ? "the system call %s"
								   : "the interrupt %s",
					   cause.who);
	return cause;
}
