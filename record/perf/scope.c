#include "record/perf/scope.h"

#include "lib/sys.h"
#include "record/perf/buffers.h"

/* What a new thread takes to inherit one tracepoint on one CPU; measured at 12 to 18 us. */
#define INHERIT_NS 15000

static bool has_word(const strings *words, const char *start)
{
	vec_each(word, words)
		if (skip_prefix(*word, start))
			return true;
	return false;
}

static bool threads_inherit(const struct plan *plan)
{
	const strings *words = &plan->settings->perf_words;

	return !plan->on_cpus && !plan->follows_cgroup && !strings_has(words, "-i") &&
	       !has_word(words, "--no-inh") && !has_word(words, "--per-th") &&
	       !strings_has(&plan->target->perf_words, "-t");
}

u64 scope_thread_start_ns(const struct plan *plan)
{
	return threads_inherit(plan) ? plan_count_tracepoints(plan) * plan->cpus * INHERIT_NS : 0;
}

static bool slows_threads(const struct plan *plan)
{
	return scope_thread_start_ns(plan) > THREAD_START_LIMIT_NS;
}

static bool can_confine(const struct plan *plan)
{
	return !plan->host->perf_gains_privilege && !plan->cannot_confine;
}

/* The dynamic loader splits its list of libraries at spaces and colons. */
static bool can_preload(void)
{
	char *library = installed_file(ONLINE_LIBRARY);
	bool usable = library && !strpbrk(library, " :");

	free(library);
	return usable;
}

/* A program may widen its binding, and then goes unrecorded. So this is done only for a gain. */
static void keep_to_binding(struct plan *plan)
{
	const struct binding *binding = &plan->target->binding;
	bool lacks_room = plan->job->rank >= 0 && buffers_are_small(plan);

	if (!binding->cpus || !(lacks_room || slows_threads(plan)) || !can_confine(plan) ||
	    !can_preload())
		return;
	plan->is_bound = true;
	plan->cpus = binding->count;
}

/* Returns whether the plan has a cgroup now. */
static bool choose_cgroup(struct plan *plan)
{
	const strings *words = &plan->settings->perf_words;

	if (!plan->cgroup_reason.cause && (strings_has(words, "-G") || has_word(words, "--cg")))
		plan->cgroup_reason =
			(struct unavailable_reason){ "-G is given too", "Leave one of them out." };
	if (!plan->cgroup_reason.cause)
		plan->cgroup_reason = (struct unavailable_reason){
			cgroup_choose(&plan->cgroup, plan_is_for_node(plan)), CGROUP_WAY_OUT
		};
	return !plan->cgroup_reason.cause;
}

static bool insists_on_pt(const struct plan *plan)
{
	return plan_has_users_pt(plan) ||
	       (plan->groups & (plan->settings->named | plan->settings->required) & PT_GROUPS);
}

static bool has_other_aux_event(const struct plan *plan)
{
	static const char *const pmus[] = { "intel_bts", "arm_spe", "cs_etm", "hisi_ptt" };

	vec_each(event, &plan->settings->events)
		for (size_t i = 0; i < COUNT(pmus); i++)
			if (strstr(*event, pmus[i]))
				return true;
	return false;
}

/* Beside PT and its like, perf adds an event that no cgroup limits, with the names of all
 * processes. */
static void follow_cgroup(struct plan *plan)
{
	if (!slows_threads(plan) || insists_on_pt(plan) || has_other_aux_event(plan) ||
	    !host_allows(plan->host, TO_WATCH_CPUS) || !choose_cgroup(plan) ||
	    cgroup_home_has_limit(&plan->cgroup))
		return;
	plan->follows_cgroup = true;
	plan_drop(plan, PT_GROUPS,
		  (struct unavailable_reason){
			  "with it, each new thread would be slow to start on this many CPUs",
			  "Give -a. To have it all the same, give --with pt." });
}

static bool pt_adds_all_switches(const struct plan *plan)
{
	return !plan->on_cpus && ((plan->groups & BIT(GROUP_PT)) || plan_has_users_pt(plan)) &&
	       host_allows(plan->host, TO_WATCH_CPUS);
}

static void scope_processes(struct plan *plan)
{
	if (plan->target->command && !plan->target->perf_words.n && threads_inherit(plan)) {
		keep_to_binding(plan);
		follow_cgroup(plan);
	}
	if (!pt_adds_all_switches(plan) || can_confine(plan))
		return;
	plan->has_all_switches = insists_on_pt(plan);
	if (!plan->has_all_switches)
		plan_drop(plan, PT_GROUPS,
			  (struct unavailable_reason){
				  "beside it, perf would record every process's context switches",
				  "Give -a. To have it all the same, give --with pt." });
}

void scope_choose(struct plan *plan)
{
	plan->cpus = plan->host->cpus;
	buffers_choose(plan);
	if (!plan->on_cpus)
		scope_processes(plan);
	else if (plan->settings->program_calls && (plan->groups & CALL_GROUPS))
		plan->has_program_calls = choose_cgroup(plan);
	plan->has_stacks = plan->settings->stack_size && (!plan->on_cpus || choose_cgroup(plan));
	buffers_choose(plan);
}

struct confinement scope_confinement(const struct plan *plan, s32 program)
{
	const struct binding *binding = &plan->target->binding;

	return (struct confinement){ pt_adds_all_switches(plan) && can_confine(plan),
				     plan->is_bound ? binding->cpus : NULL, binding->other_cpu,
				     program };
}
