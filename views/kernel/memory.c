/* Memory: the program's page faults, and the time that threads spend making room. */
#include "model/hook.h"

enum stall {
	RECLAIM = 1,
	CGROUP_RECLAIM,
	NODE_RECLAIM,
	COMPACTION,
};

static struct track faults = {
	75000050,
	"page-faults",
	"Page fault",
	ON_CPUS | ON_THREADS | TRACK_POINTS | TRACK_QUANTITY,
};

static struct track stalls = {
	75000051,
	"memory-stalls",
	"Memory stall",
	ON_CPUS | ON_THREADS | FOLLOWS_THREAD | TRACK_MAIN,
	LABELS("None", "Direct reclaim", "Reclaim at a cgroup's limit", "Reclaim on a NUMA node",
	       "Compaction"),
};

static void fault(const struct step *step)
{
	bool wanted =
		!step->node->program.name || (step->thread && thread_in_program(step->thread));

	if (wanted && step->event->period)
		step_point(step, &faults, step->event->period);
}

static void begin(const struct step *step)
{
	if (step->thread)
		chan_push(&stalls, &step->thread->lane, step->binding->memo, step->binding->memo);
}

static void end(const struct step *step)
{
	if (step->thread)
		chan_pop(&stalls, &step->thread->lane, step->binding->memo);
}

static void forget(const struct step *step)
{
	chan_reset(&stalls, &step->thread->lane, 0);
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
	"page-faults",	 "the program's page faults", HOOKS(fault_hooks),
	TRACKS(&faults), .needs = ROLE_FAULTS,
};

const struct view view_stalls = {
	"memory-stalls",	 "the reclaim or compaction that a thread is doing",
	HOOKS(stall_hooks),	 TRACKS(&stalls),
	.needs = "*:mm_*_begin",
};
