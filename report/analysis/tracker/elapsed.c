#include "report/analysis/tracker/elapsed.h"

#include "report/analysis/tracker/rows.h"

static bool is_blind(const struct elapsed *e)
{
	return e->n_blind && e->n[LOST];
}

static void add_spare_time(struct elapsed *e, u64 ns)
{
	unsigned busy = e->n[WORKS_RUNNING];

	if (!busy || is_blind(e))
		return;
	if (busy == 1 && !e->n[WORKS_RUNNABLE] && !e->n_held)
		e->totals.solo += ns;
	if (busy >= e->most_running)
		return;

	double each = (double)ns / e->most_running;

	e->totals.spare_each += each;
	e->totals.spare += each * (e->most_running - busy);
	if (!e->n[WORKS_RUNNABLE])
		e->totals.imbalance += each * MIN(e->most_running - busy, e->n_held);
}

static void add_running_time(struct elapsed *e, u64 ns)
{
	unsigned running = e->n[WORKS_RUNNING] + e->n[WAITS_RUNNING];

	e->most_running = MAX(e->most_running, running);
	e->ran_one += running == 1 ? ns : 0;
	e->ran_several += running > 1 ? ns : 0;
	if (e->n[WORKS_RUNNING] > 1) {
		e->worked_several += ns;
		e->cpu_ns_of_several += (double)ns * e->n[WORKS_RUNNING];
	}
}

void elapsed_advance(struct elapsed *e, u64 now)
{
	u64 ns = now - e->since;

	if (!ns)
		return;
	e->since = now;
	e->stall = e->stalled.rate ? e->stall + ns : 0;
	if (e->stalled.rate || e->spinning.rate || e->kept_waiting.rate)
		e->totals.workless += ns;
	else if (!e->working.rate && (e->n[UNSEEN] || e->n[LOST]))
		e->totals.unknown += ns;
	else if (!e->working.rate)
		return;
	e->totals.alive += ns;
	e->totals.stalled += e->stalled.rate ? ns : 0;
	add_running_time(e, ns);
	add_spare_time(e, ns);
}

static void share_among(struct share_clock *clock, unsigned threads, u64 now)
{
	/* A division takes long, and one thread is the usual case. */
	double rate = threads > 1 ? 1.0 / threads : threads;

	if (threads || clock->rate)
		*clock = (struct share_clock){ share_clock_read(clock, now), rate, now };
}

static void set_rates(struct elapsed *e)
{
	unsigned working = e->n[WORKS_RUNNING] + e->n[WORKS_RUNNABLE];
	unsigned waiting = e->n[WAITS_RUNNING] + e->n[WAITS_RUNNABLE];
	bool is_workless = !working && !is_blind(e);

	if (!is_workless || e->n_late)
		waiting = 0;
	share_among(&e->working, working, e->since);
	share_among(&e->kept_waiting, waiting ? e->n[WAITS_RUNNABLE] : 0, e->since);
	share_among(&e->spinning, e->n[WAITS_RUNNABLE] ? 0 : waiting, e->since);
	/* Each sleeping thread is given the whole stall. Which sleep caused it shows later. */
	share_among(&e->stalled, is_workless && !waiting && e->n[ASLEEP], e->since);
}

static enum activity activity_of(const struct tracked_thread *thread)
{
	if (!thread->of_program || thread->state == STATE_NOT_ALIVE)
		return ACTIVITY_NONE;
	if (thread->state == STATE_RUNNING)
		return thread->waiting ? WAITS_RUNNING : WORKS_RUNNING;
	if (thread->state == STATE_RUNNABLE)
		return thread->waiting ? WAITS_RUNNABLE : WORKS_RUNNABLE;
	if (state_is_sleep(thread->state))
		return ASLEEP;
	/* A row that threads share has no state between them. */
	if (!thread->thread)
		return ACTIVITY_NONE;
	return thread->share.activity == ACTIVITY_NONE || thread->share.activity == UNSEEN ? UNSEEN
											   : LOST;
}

static const struct share_clock *clock_of(const struct elapsed *e, enum activity activity)
{
	if (activity == WORKS_RUNNING || activity == WORKS_RUNNABLE)
		return &e->working;
	if (activity == WAITS_RUNNING)
		return &e->spinning;
	if (activity == WAITS_RUNNABLE)
		return &e->kept_waiting;
	return activity == ASLEEP ? &e->stalled : &e->none;
}

/* A runtime's worker that waits outside any task has no work, and stands at no barrier. */
static bool is_held(const struct tracked_thread *thread)
{
	return (thread->waiting & WAITS_IN_REGION) ||
	       (thread->waiting && thread->open[INSTANCE_TASK].depth);
}

void elapsed_follow(struct elapsed *e, struct tracked_thread *thread, u64 now)
{
	struct thread_share *share = &thread->share;
	enum activity activity = activity_of(thread);
	bool is_known = activity != ACTIVITY_NONE && activity < UNSEEN;

	elapsed_advance(e, now);
	if (share->activity == WORKS_RUNNING)
		share->solo_ns += e->totals.solo - share->solo_then;
	share->solo_then = e->totals.solo;

	if (share->activity == WORKS_RUNNING)
		e->stall_follows_exit = activity == ACTIVITY_NONE;
	e->n[share->activity]--;
	e->n_held -= share->is_held;
	e->n_late -= share->is_late;
	share->activity = activity;
	share->is_held = is_known && is_held(thread);
	share->is_late = activity == ASLEEP && thread->awaited;
	e->n[activity]++;
	e->n_held += share->is_held;
	e->n_late += share->is_late;

	set_rates(e);
	share->clock = clock_of(e, activity);
	share->clock_then = share_clock_read(share->clock, now);
}

void elapsed_change_blindness(struct elapsed *e, int change, u64 now)
{
	elapsed_advance(e, now);
	e->n_blind += change;
	set_rates(e);
}
