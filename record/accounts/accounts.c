#include "record/accounts/accounts.h"

#include <unistd.h>

#include "lib/formats/accounts.h"
#include "lib/sys.h"

#define LEAST_INTERVAL_NS (10 * NS_PER_MS)
#define AGE_DIVISOR 8 /* an interval is at least an eighth of the time so far */
#define AGE_FACTOR 2 /* or twice that time, where polls serve only to find a quota early */
#define COST_FACTOR 200 /* and at least so many times the CPU time of the last poll */

/* The program waits for the polls at its pauses, so all polls may take only this much CPU time. */
#define BUDGET_NS (100 * NS_PER_MS)
#define BUDGET_DIVISOR 50 /* and this part of the time so far */

void accounts_open(struct accounts *a, const struct plan *plan, struct output *output)
{
	bool on_all_cpus = plan->on_cpus && !plan->target->cpus;
	bool has_wakeups = (plan->groups & BIT(GROUP_SCHED)) && !plan->no_tracepoints;
	bool flight = plan->settings->flight;

	*a = (struct accounts){
		.output = output,
		.run_delays.store = { output, SIDE_RUN_DELAYS, flight },
		.quotas.store = { output, SIDE_THROTTLE, flight },
		.steal.store = { output, SIDE_STEAL, flight },
		.sees_processes =
			family_is_visible() && (output->programs.n || plan_is_for_node(plan)),
		.wants_run_delays = !(on_all_cpus && has_wakeups),
		.polls_rarely = on_all_cpus,
	};
	if (a->sees_processes && quotas_open(&a->quotas))
		output_add_fact(output, QUOTAS_FACT, "1");
}

/* Adds its children to @children. Returns false if it has gone. */
static bool read_process(struct accounts *a, s32 pid, id_list *children)
{
	id_list tids = { 0 };

	family_add_threads(&tids, pid);
	vec_each(tid, &tids) {
		if (a->wants_run_delays)
			run_delays_read(&a->run_delays, pid, *tid, a->needs_baseline);
		family_add_children_of_thread(children, pid, *tid);
	}

	bool exists = tids.n;

	if (exists)
		quotas_watch(&a->quotas, pid, false);
	vec_free(&tids);
	return exists;
}

static void read_processes(struct accounts *a)
{
	id_list pids = { 0 };

	while (a->roots_taken < a->output->programs.n)
		vec_push(&pids, a->output->programs.at[a->roots_taken++]);
	map_each(slot, &a->processes)
		vec_push(&pids, (s32)slot->key);
	map_free(&a->processes);
	for (size_t i = 0; i < pids.n; i++) {
		s32 pid = pids.at[i];

		/* -p may name a process that pt-record itself descends from. */
		if (pid > 0 && !map_get(&a->processes, pid) && pid != getpid() &&
		    read_process(a, pid, &pids))
			map_put(&a->processes, pid, true);
	}
	run_delays_end_round(&a->run_delays);
	quotas_read(&a->quotas, &a->processes, a->needs_baseline);
	vec_free(&pids);
}

static void read_all(struct accounts *a, bool last)
{
	u64 before = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (a->sees_processes)
		read_processes(a);
	steal_read(&a->steal, a->needs_baseline, last);
	a->needs_baseline = false;
	a->last_cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before;
	a->all_cost += a->last_cost;
	a->polled_at = clock_ns(CLOCK_MONOTONIC);
}

static bool is_within_budget(const struct accounts *a)
{
	return a->all_cost < BUDGET_NS + (clock_ns(CLOCK_MONOTONIC) - a->began) / BUDGET_DIVISOR;
}

/* In a long pause, any pid may have passed to a stranger. The roots lead to the others again. */
static void keep_only_roots(struct accounts *a)
{
	struct map roots = { 0 };

	vec_each(pid, &a->output->programs)
		if (map_get(&a->processes, *pid))
			map_put(&roots, *pid, true);
	map_free(&a->processes);
	a->processes = roots;
}

void accounts_resume(struct accounts *a)
{
	u64 now = clock_ns(CLOCK_MONOTONIC);

	a->on = a->needs_baseline = true;
	a->began = a->began ?: now;
	if (now - a->polled_at > NS_PER_S)
		keep_only_roots(a);
	if (is_within_budget(a))
		read_all(a, false);
}

void accounts_pause(struct accounts *a)
{
	if (a->on && is_within_budget(a))
		read_all(a, true);
	a->on = false;
}

static u64 rest_ns(const struct accounts *a)
{
	return COST_FACTOR * a->last_cost;
}

u64 accounts_due(const struct accounts *a, u64 tick_ns)
{
	u64 age = a->polled_at - MIN(a->polled_at, a->began);
	u64 by_age = a->polls_rarely && !a->quotas.has_any ? age * AGE_FACTOR : age / AGE_DIVISOR;
	u64 interval = MAX(MAX(LEAST_INTERVAL_NS, by_age), rest_ns(a));

	if (!a->on || interval >= tick_ns)
		return U64_MAX;
	return a->polled_at + interval;
}

void accounts_poll(struct accounts *a)
{
	if (a->on && clock_ns(CLOCK_MONOTONIC) - a->polled_at >= rest_ns(a))
		read_all(a, false);
}

void accounts_add_process(struct accounts *a, s32 pid)
{
	if (!a->on || !a->sees_processes)
		return;
	quotas_watch(&a->quotas, pid, true);
	if (a->wants_run_delays)
		run_delays_read(&a->run_delays, pid, pid, true);
	store_end_record(&a->run_delays.store);
}

void accounts_end_process(struct accounts *a, s32 pid)
{
	id_list children = { 0 };

	if (a->on && a->sees_processes)
		read_process(a, pid, &children);
	store_end_record(&a->run_delays.store);
	if (map_get(&a->processes, pid))
		map_remove(&a->processes, pid);
	vec_free(&children);
}

void accounts_finish(struct accounts *a)
{
	if (a->on)
		read_all(a, true);
	a->on = false;
	store_finish(&a->run_delays.store);
	store_finish(&a->quotas.store);
	store_finish(&a->steal.store);
}

void accounts_close(struct accounts *a)
{
	run_delays_free(&a->run_delays);
	quotas_free(&a->quotas);
	steal_free(&a->steal);
	map_free(&a->processes);
}
