/* Memory: the program's page faults, and the time that threads spend making room. */
#include "model/view.h"

enum stall {
	RECLAIM = 1,
	CGROUP_RECLAIM,
	NODE_RECLAIM,
	COMPACTION,
	UNKNOWN,
};

static const struct track_spec faults = {
	TYPE_FAULT,
	"page-faults",
	"Page fault",
	ON_CPUS | ON_THREADS | TRACK_POINTS | TRACK_QUANTITY,
};

static const struct track_spec stalls = {
	TYPE_STALL,
	"memory-stalls",
	"Memory stall",
	ON_CPUS | ON_THREADS | FOLLOWS_THREAD | TRACK_MAIN | TRACK_BRIEF,
	LABELS("None", "Direct reclaim", "Reclaim at a cgroup's limit", "Reclaim on a NUMA node",
	       "Compaction", "Unknown"),
	.unknown = UNKNOWN,
};

static void fault(const struct step *step)
{
	bool wanted =
		!step->node->program.name || (step->thread && thread_in_program(step->thread));

	if (wanted && step->event->period)
		step_point(step, step_track(step), step->event->period);
}

static void begin(const struct step *step)
{
	if (step->thread)
		chan_push(step_track(step), &step->thread->lane, step->binding->memo,
			  step->binding->memo);
}

static void end(const struct step *step)
{
	if (step->thread)
		chan_pop(step_track(step), &step->thread->lane, step->binding->memo);
}

static void forget(const struct step *step)
{
	chan_reset(step_track(step), &step->thread->lane, 0);
}

static const struct hook fault_hooks[] = {
	{ ROLE_FAULTS, fault },
};

static const struct hook stall_hooks[] = {
	{ "vmscan:mm_vmscan_direct_reclaim_begin", begin, .value = RECLAIM, .paired = true },
	{ "vmscan:mm_vmscan_direct_reclaim_end", end, .value = RECLAIM },
	{ "vmscan:mm_vmscan_memcg_reclaim_begin", begin, .value = CGROUP_RECLAIM, .paired = true },
	{ "vmscan:mm_vmscan_memcg_reclaim_end", end, .value = CGROUP_RECLAIM },
	{ "vmscan:mm_vmscan_node_reclaim_begin", begin, .value = NODE_RECLAIM, .paired = true },
	{ "vmscan:mm_vmscan_node_reclaim_end", end, .value = NODE_RECLAIM },
	{ "compaction:mm_compaction_begin", begin, .value = COMPACTION, .paired = true },
	{ "compaction:mm_compaction_end", end, .value = COMPACTION },
	{ ON_FORGET, forget },
};

const struct view view_faults = {
	"the program's page faults",
	HOOKS(fault_hooks),
	TRACK(faults),
};

const struct view view_stalls = {
	"the reclaim or compaction that a thread is doing",
	HOOKS(stall_hooks),
	TRACK(stalls),
};
