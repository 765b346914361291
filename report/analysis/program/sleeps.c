/* Sleeps: in which calls each thread slept, who woke it, and which sleeps stalled the program. */
#include "report/analysis/analysis.h"
#include "report/analysis/blame.h"
#include "report/analysis/code/profile.h"

#define CALLS_NAMED 3

/* The sleeps of one thread in one system call, or outside any. */
struct sleep_stats {
	const struct tracked_thread *thread;
	u64 call;
	u64 count, total_ns, max_ns;
	struct map ns_by_waker;
	/* The stalls through which it slept, if something outside the program then woke it. */
	u64 stalled_ns, uninterruptible_ns;
	struct map stalled_by_waker, stalled_by_stack;
	u64 cut_stalled_ns; /* the same for sleeps whose end is not in the trace */
};

struct sleeps {
	struct map by_key;
	VEC(struct sleep_stats *) all;
};

static void count_sleep(void *state, const struct sleep_end *sleep)
{
	struct sleeps *sleeps = state;
	const struct tracked_thread *thread = sleep->thread;
	u64 key = key_pair(thread->syscall, thread->row), ns = sleep->end - sleep->begin;

	if (!thread->of_program || !ns)
		return;

	struct sleep_stats *stats = map_ptr(&sleeps->by_key, key);

	if (!stats) {
		stats = NEW(struct sleep_stats);
		*stats = (struct sleep_stats){ thread, thread->syscall };
		map_put_ptr(&sleeps->by_key, key, stats);
		vec_push(&sleeps->all, stats);
	}
	stats->count++;
	stats->total_ns += ns;
	stats->max_ns = MAX(stats->max_ns, ns);
	stats->cut_stalled_ns += sleep->is_cut ? sleep->meanwhile.stalled : 0;
	map_add(&stats->ns_by_waker, item_key(PART_BLOCKED, thread->waker), ns);
	if (!sleep->has_stalled || !sleep->meanwhile.stalled)
		return;
	map_add(&stats->stalled_by_waker, item_key(PART_BLOCKED, thread->waker),
		sleep->meanwhile.stalled);
	map_add(&stats->stalled_by_stack, thread->left_at, sleep->meanwhile.stalled);
	stats->stalled_ns += sleep->meanwhile.stalled;
	if (thread->state == STATE_UNINTERRUPTIBLE)
		stats->uninterruptible_ns += sleep->meanwhile.stalled;
}

static const char *call_name(const struct trace *trace, const struct sleep_stats *stats)
{
	return stats->call ? trace_label(trace, TYPE_SYSCALL, stats->call) : NULL;
}

static void tabulate(struct tables *tables, const struct trace *trace, const struct sleeps *sleeps)
{
	struct table *table =
		tables_add(tables, (struct table){ "sleeps", QUESTION_SLOW, "Where threads slept",
						   .shown = 6 });

	table_add_columns(table, { "thread", "Thread", UNIT_TEXT }, { "call", "In", UNIT_TEXT },
			  { "count", "Count", UNIT_COUNT }, { "total_ns", "Total", UNIT_NS },
			  { "max_ns", "Max", UNIT_NS },
			  { "woken_by", "Mostly woken by", UNIT_TEXT });
	vec_each(each, &sleeps->all) {
		const struct sleep_stats *stats = *each;
		u64 waker = ledger_top_key(&stats->ns_by_waker, PART_BLOCKED);

		table_add(table, cell_text(trace_row_name(trace, stats->thread->row)),
			  cell_text(call_name(trace, stats)), cell_whole(stats->count),
			  cell_whole(stats->total_ns), cell_whole(stats->max_ns),
			  cell_text(trace_who_name(trace, waker)));
	}
	table_sort(table, "total_ns");
}

/* The sleeps of all threads in one call. */
struct stalling_call {
	const struct sleep_stats *longest;
	u64 stalled_ns, threads;
};

static int by_stalled_time(const void *pa, const void *pb)
{
	const struct stalling_call *a = pa, *b = pb;

	return COMPARE(b->stalled_ns, a->stalled_ns) ?: COMPARE(a->longest->call, b->longest->call);
}

static const char *name_sleepers(const struct trace *trace, const struct stalling_call *call)
{
	const char *first = intern(trace_row_name(trace, call->longest->thread->row));

	return call->threads > 1 ? intern_format("%s and %llu more", first, call->threads - 1)
				 : first;
}

/* @before is the call that the sentence has just told of, or NULL. */
static void describe(buffer *text, const struct trace *trace, const struct stalling_call *call,
		     const struct stalling_call *before)
{
	const struct sleep_stats *stats = call->longest;
	const char *who = name_sleepers(trace, call), *name = call_name(trace, stats);
	const char *waker =
		trace_waker_in_words(trace, ledger_top_key(&stats->stalled_by_waker, PART_BLOCKED));

	if (before && who == name_sleepers(trace, before))
		buffer_printf(text, ", and");
	else
		buffer_printf(text, "%s %s slept", before ? ";" : ":", who);
	if (name)
		buffer_printf(text, " in %s", name);
	else if (trace_meets(trace, NEED_SYSCALLS))
		buffer_printf(text,
			      " outside any system call, as in a page fault or while stopped");
	buffer_printf(text, "%s", site_clause(trace, " at ", &stats->stalled_by_stack));
	if (waker)
		buffer_printf(text, ", woken by %s", waker);
}

/* Threads that sleep at once share a stall, so each call with a tenth of the stalls is named. */
static const char *describe_stalls(const struct trace *trace, const struct sleeps *sleeps,
				   u64 stalled)
{
	VEC(struct stalling_call) calls = { 0 };
	struct map places = { 0 };
	buffer text = { 0 };

	vec_each(each, &sleeps->all) {
		const struct sleep_stats *stats = *each;

		if (!stats->stalled_ns)
			continue;
		if (!map_get(&places, stats->call)) {
			vec_push(&calls, (struct stalling_call){ stats });
			map_put(&places, stats->call, calls.n);
		}

		struct stalling_call *call = &calls.at[map_get(&places, stats->call) - 1];

		call->stalled_ns = MIN(call->stalled_ns + stats->stalled_ns, stalled);
		call->threads++;
		if (stats->stalled_ns > call->longest->stalled_ns)
			call->longest = stats;
	}
	vec_sort(&calls, by_stalled_time);
	for (size_t i = 0; i < MIN(calls.n, CALLS_NAMED) && calls.at[i].stalled_ns >= stalled / 10;
	     i++) {
		describe(&text, trace, &calls.at[i], i ? &calls.at[i - 1] : NULL);
		if (calls.at[i].stalled_ns < stalled - stalled / 10)
			buffer_printf(&text, " (%s)", NS(calls.at[i].stalled_ns));
	}

	const char *phrase = intern(buffer_text(&text));

	vec_free(&text);
	map_free(&places);
	vec_free(&calls);
	return phrase;
}

/* Whether much of the stalled time may be waits for a CPU that nothing has ruled out. */
static bool may_hide_waits(const struct trace *trace, u64 stalled)
{
	u64 doubtful = 0;

	vec_each(thread, &trace->rows.threads)
		doubtful += MIN(thread->sleep.ended_stalls_ns,
				map_get(lifetime_ledger(thread), item_key(ITEM_UNSPLIT, 0)));
	return !trace_meets(trace, NEED_WAKEUPS) && doubtful > stalled / 2;
}

static const char *next_step(const struct trace *trace, const struct sleeps *sleeps, u64 stalled)
{
	u64 uninterruptible = 0;

	vec_each(stats, &sleeps->all)
		uninterruptible += (*stats)->uninterruptible_ns;
	if (uninterruptible > stalled / 2 && trace_meets(trace, NEED_BLOCK_REQUESTS))
		return "Most of it was uninterruptible, as I/O is: see \"What did the disks do?\"";
	if (uninterruptible > stalled / 2)
		return "Most of it was uninterruptible, as I/O is: do less of it, or record with -a --with io to see the disks' latency";
	if (!trace_meets(trace, NEED_WAKEUPS))
		return "Record with -a to see who ends each sleep, and when";
	return "Speed up what it waits for, or give it other work meanwhile";
}

/* If the sleeps that ended explain little, those that the end of the trace cuts stand in. */
static void add_cut_sleeps(struct sleeps *sleeps, u64 stalled)
{
	u64 explained = 0;

	vec_each(stats, &sleeps->all)
		explained += (*stats)->stalled_ns;
	vec_each(stats, &sleeps->all)
		if (explained < stalled / 2)
			(*stats)->stalled_ns += (*stats)->cut_stalled_ns;
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	u64 stalled = trace->rows.elapsed->totals.stalled;
	bool is_doubtful = may_hide_waits(trace, stalled);

	add_cut_sleeps(state, stalled);

	const char *text = intern_format(
		"no thread%s had work for %s%s%s", trace->shows_program ? "" : " shown",
		trace_part_of_run(trace, (double)stalled), describe_stalls(trace, state, stalled),
		is_doubtful ? "; this recording cannot tell how much of that was waiting for a CPU"
			    : "");

	tabulate(results->tables, trace, state);
	/* A machine that is idle is not slow. */
	if (!trace->program)
		return;
	findings_add(&results->findings, (struct finding){ FINDING_BLOCKED, (double)stalled, text,
							   next_step(trace, state, stalled) });
}

static void release(void *state)
{
	struct sleeps *sleeps = state;

	vec_each(stats, &sleeps->all) {
		map_free(&(*stats)->ns_by_waker);
		map_free(&(*stats)->stalled_by_waker);
		map_free(&(*stats)->stalled_by_stack);
	}
	map_free_all(&sleeps->by_key);
	vec_free(&sleeps->all);
}

const struct analysis analysis_sleeps = {
	.name = "sleeps",
	.gives = GIVES_TABLES | GIVES_FINDING,
	.state_size = sizeof(struct sleeps),
	.on = { .sleep_end = count_sleep },
	.finish = finish,
	.close = release,
};
