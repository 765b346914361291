#include "report/analysis/slow/causes.h"

#include "lib/intern.h"

#define SHARES_NAMED 3 /* in the details of one item */
#define FEW_FAULTS 16
#define SLOWEST_FAULT_NS 50000 /* faults are not blamed for more than this each */
#define SLOWER_CLOCK 0.9

static double instance_mhz(const struct comparison *c)
{
	u64 ns = c->totals[ITEM_CLOCKED_NS];

	return ns ? (double)c->totals[ITEM_MHZ_NS] / (double)ns : 0;
}

static double typical_mhz(const struct comparison *c)
{
	double ns = c->typical[ITEM_CLOCKED_NS];

	return ns ? c->typical[ITEM_MHZ_NS] / ns : 0;
}

static void start_clause(buffer *text)
{
	if (text->n)
		buffer_printf(text, "; ");
}

static void add_shares(buffer *text, const struct trace *trace, const struct comparison *c,
		       enum item item, const char *lead)
{
	share_list list = comparison_shares(trace, c, item);

	if (list.n)
		start_clause(text);
	for (size_t i = 0; i < MIN(list.n, SHARES_NAMED); i++) {
		const struct share *share = &list.at[i];

		buffer_printf(text, "%s%s", i ? ", " : lead, share->who);
		if (item == ITEM_SAMPLES)
			buffer_printf(text, " %llu (typically %.3g)", share->amount,
				      share->typical);
		else if (list.n > 1 || item_is_stall(item))
			buffer_printf(text, " %s", NS(share->amount));
	}
	vec_free(&list);
}

static void add_faults_and_frequency(buffer *text, const struct comparison *c)
{
	u64 faults = c->totals[ITEM_FAULTS];

	if (faults)
		buffer_printf(text, "%llu page fault%s (typically %.3g)", faults, plural(faults),
			      c->typical[ITEM_FAULTS]);
	if (instance_mhz(c)) {
		start_clause(text);
		buffer_printf(text, "%.0f MHz (typically %.0f)", instance_mhz(c), typical_mhz(c));
	}
}

static enum item longest_part(const struct comparison *c)
{
	enum item longest = PART_OWN;

	for (enum item part = 0; part < PARTS; part++)
		if (c->totals[part] > c->totals[longest])
			longest = part;
	return longest;
}

const char *details_of(const struct trace *trace, const struct comparison *c, enum item part)
{
	buffer text = { 0 };

	if (part == PART_OWN)
		add_faults_and_frequency(&text, c);
	/* A stall spans several parts, and is told of only once. */
	if (part == longest_part(c))
		for (enum item stall = ITEM_STALL; item_is_stall(stall); stall++)
			add_shares(&text, trace, c, stall, "");
	switch (part) {
	case PART_OWN:
		add_shares(&text, trace, c, ITEM_SAMPLES, "samples in ");
		break;
	case PART_BLOCKED:
		add_shares(&text, trace, c, ITEM_BLOCKED_IN, "in ");
		add_shares(&text, trace, c, part, "woken by ");
		break;
	case PART_PREEMPTED:
		add_shares(&text, trace, c, part, "by ");
		break;
	default:
		add_shares(&text, trace, c, part, "");
	}

	const char *details = text.n ? intern(buffer_text(&text)) : NULL;

	vec_free(&text);
	return details;
}

static double growth(const struct comparison *c, enum item item)
{
	return (double)c->totals[item] - c->typical[item];
}

static u64 growth_ns(const struct comparison *c, enum item item)
{
	return (u64)MAX(growth(c, item) + 0.5, 0);
}

/* Whatever was not recorded passes for the program's own code. */
static const char *more_work(const struct trace *trace, const char *function)
{
	if (function)
		return intern_format("more work in %s", function);
	if (trace_meets(trace, NEED_SYSCALLS) && trace_meets(trace, NEED_IRQS) &&
	    trace_meets(trace, NEED_FAULTS))
		return "more work in its own code";
	return "more time on the CPU, in its own code or the kernel's";
}

/* More time in its own code may come from page faults, from a slower clock, or from more work. */
static struct cause explain_own(const struct trace *trace, const struct comparison *c)
{
	u64 ns = growth_ns(c, PART_OWN);
	double mhz = instance_mhz(c), usual = typical_mhz(c), more_faults = growth(c, ITEM_FAULTS);

	if (more_faults > FEW_FAULTS + c->typical[ITEM_FAULTS] &&
	    more_faults * SLOWEST_FAULT_NS > (double)ns)
		return (struct cause){ "page_faults", NULL,
				       intern_format("%llu page faults", c->totals[ITEM_FAULTS]),
				       ns };
	if (mhz && mhz < SLOWER_CLOCK * usual &&
	    (double)c->totals[PART_OWN] * (1 - mhz / usual) > (double)ns / 2)
		return (struct cause){ "frequency", NULL,
				       intern_format("%.0f MHz in place of %.0f", mhz, usual), ns };

	const char *function = comparison_top_who(trace, c, ITEM_SAMPLES);

	return (struct cause){ "work", function, more_work(trace, function), ns };
}

static struct cause explain_wait(const struct trace *trace, const struct comparison *c)
{
	struct item_info info = item_info(ITEM_WAITING);
	struct cause cause = { info.key, NULL, info.title, growth_ns(c, ITEM_WAITING) };
	share_list late = comparison_shares(trace, c, ITEM_WAITING);

	if (late.n && late.at->amount > cause.ns / 2) {
		cause.who = late.at->who;
		cause.text = intern_format("%s, of whom %s came last", cause.text, cause.who);
	}
	vec_free(&late);
	return cause;
}

static const char *describe_part(const struct trace *trace, const struct comparison *c,
				 enum item part, const char *who)
{
	if (part == PART_BLOCKED) {
		const char *call = comparison_top_who(trace, c, ITEM_BLOCKED_IN);

		return intern_format("blocked%s%s%s%s", call ? " in " : "", call ?: "",
				     who ? ", woken by " : "", who ?: "");
	}
	if (part == PART_UNKNOWN)
		return "time that was not recorded";
	if (!who)
		return item_info(part).title;
	if (part == PART_PREEMPTED)
		return intern_format("preempted by %s", who);
	if (part == PART_SYSCALL)
		return intern_format("the system call %s", who);
	return intern_format("the interrupt %s", who);
}

struct cause cause_of(const struct trace *trace, const struct comparison *c)
{
	/* Whatever happens to a thread while it waits for others is not why the wait is long. */
	if (growth_ns(c, ITEM_WAITING) > c->excess / 2)
		return explain_wait(trace, c);

	/* A stalled thread runs, sleeps and queues by turns, all because of the stall. */
	for (enum item stall = ITEM_STALL; item_is_stall(stall); stall++) {
		const char *who = comparison_top_who(trace, c, stall);

		if (who && growth_ns(c, stall) > c->excess / 2)
			return (struct cause){ item_info(stall).key, who, who,
					       growth_ns(c, stall) };
	}

	enum item worst = PART_OWN;

	for (enum item part = 0; part < PARTS; part++)
		if (growth(c, part) > growth(c, worst))
			worst = part;
	if (worst == PART_OWN)
		return explain_own(trace, c);

	const char *who = comparison_top_who(trace, c, worst);

	return (struct cause){ item_info(worst).key, who, describe_part(trace, c, worst, who),
			       growth_ns(c, worst) };
}
