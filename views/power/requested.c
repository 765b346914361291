/* C-state requested: what the kernel asked for, from MWAIT, else from cpuidle. */
#include "views/power/cstate.h"

#define CPUIDLE_EXIT UINT32_MAX

static const struct track_spec requested = {
	TYPE_CSTATE_REQUESTED, "cstate-requested", "C-state requested",
	ON_CPUS | TRACK_MAIN,  CSTATE_LABELS,
};

static void show(const struct step *step, struct cpu *cpu, u64 value)
{
	if (cpu)
		chan_set(step_track(step), &cpu->lane, value);
}

static void from_mwait(const struct step *step)
{
	u8 hint = step_number(step, 0);

	show(step, step->cpu,
	     cstate_keyed(step, step_track(step), key_pair(step->node->number * 2, hint),
			  cstate_of_hint(step->node, hint)));
}

static void from_cpuidle(const struct step *step)
{
	struct cpu *cpu = node_cpu(step->node, step_number(step, 1));
	u32 index = step_number(step, 0);

	if (index == CPUIDLE_EXIT)
		show(step, cpu, 0);
	else
		show(step, cpu,
		     cstate_keyed(step, step_track(step),
				  key_pair(step->node->number * 2 + 1, index),
				  cstate_of_index(step->node, index)));
}

static void awake(const struct step *step)
{
	show(step, step->cpu, 0);
}

static void lose_cpuidle(const struct step *step)
{
	if (step_lost_records(step))
		show(step, step->cpu, CSTATE_UNKNOWN);
}

/* A CPU that is not known to run anything may have been asleep since before it was recorded. */
static void follow_thread(const struct step *step)
{
	if (!step->thread)
		show(step, step->cpu, CSTATE_UNKNOWN);
	else if (chan_get(step_track(step), &step->cpu->lane) == CSTATE_UNKNOWN)
		awake(step);
}

static const struct hook hooks[] = {
	{ "mwait", from_mwait, FIELDS("payload") },
	{ ON_AWAKE, awake, .when = "mwait" },
	{ "lost", pt_gap_begins, .when = "mwait" },
	{ "resumed", pt_gap_ends, .when = "mwait" },
	{ "power:cpu_idle", from_cpuidle, FIELDS("state", "cpu_id"), .unless = "mwait" },
	{ "sched:sched_switch", awake, .if_recorded = "power:cpu_idle", .unless = "mwait" },
	{ ON_SWITCH, follow_thread, .when = "power:cpu_idle", .unless = "mwait" },
	{ "lost", lose_cpuidle, .when = "power:cpu_idle", .unless = "mwait" },
};

const struct view view_cstate_requested = {
	"the sleep that the kernel asked for",
	HOOKS(hooks),
	TRACK(requested),
	NUMBERS_CSTATES,
};
