#include "lib/formats/groups.h"

#include <fnmatch.h>

const struct group_info groups[GROUPS] = {
	[GROUP_SCHED] = { "sched", "switches, wake-ups, forks and execs",
			  "sched:sched_switch sched:sched_waking sched:sched_wakeup_new "
			  "sched:sched_process_fork sched:sched_process_exec" },
	[GROUP_IRQ] = { "irq", "device interrupts", "irq:irq_handler_entry irq:irq_handler_exit" },
	[GROUP_SOFTIRQ] = { "softirq", "soft IRQs", "irq:softirq_entry irq:softirq_exit" },
	[GROUP_VECTORS] = { "vectors", "timer ticks and interrupts between CPUs",
			    "irq_vectors:*_entry irq_vectors:*_exit ipi:ipi_entry ipi:ipi_exit "
			    "powerpc:timer_interrupt_* powerpc:doorbell_*" },
	[GROUP_SYSCALLS] = { "syscalls", "system calls",
			     "raw_syscalls:sys_enter raw_syscalls:sys_exit" },
	[GROUP_MEMORY] = { "memory", "page faults, direct reclaim and compaction",
			   "exceptions:page_fault_user vmscan:mm_vmscan_direct_reclaim_* "
			   "vmscan:mm_vmscan_memcg_reclaim_* vmscan:mm_vmscan_node_reclaim_* "
			   "compaction:mm_compaction_begin compaction:mm_compaction_end",
			   .fallback_event = "page-faults" },
	[GROUP_POWER] = { "power", "the C-states and frequencies that the kernel asks for",
			  "power:cpu_idle power:cpu_frequency", .needs_cpus = true },
	[GROUP_IO] = { "io", "block requests to disks",
		       "block:block_rq_complete block:block_rq_requeue block:block_rq_issue",
		       .needs_cpus = true, .off_by_default = true },
	[GROUP_PT] = { "pt", "Intel PT's time and frequency" },
	[GROUP_PTWRITE] = { "ptwrite", "PTWRITE payloads, through Intel PT", .rare = true },
	[GROUP_PT_POWER] = { "pt-power", "the C-states that were entered, through Intel PT",
			     .needs_cpus = true, .rare = true },
};

/* Sampling this vector's exit would raise it again, so the kernel refuses. */
#define UNSAMPLEABLE "irq_vectors:irq_work_*"

group_set groups_by_default(void)
{
	group_set set = 0;

	for (enum group group = 0; group < GROUPS; group++)
		if (!groups[group].off_by_default)
			set |= BIT(group);
	return set;
}

bool groups_parse(const char *list, group_set *set)
{
	strings names = { 0 };
	size_t known = 0;

	*set = 0;
	strings_split(&names, list, ",");
	vec_each(name, &names) {
		for (enum group group = 0; group < GROUPS; group++) {
			if (streq(*name, groups[group].name)) {
				*set |= BIT(group);
				known++;
			}
		}
	}

	bool all_known = known && known == names.n;

	strings_free(&names);
	return all_known;
}

void groups_print(buffer *out, group_set set)
{
	for (enum group group = 0; group < GROUPS; group++)
		if (set & BIT(group))
			buffer_printf(out, "%s%s", groups[group].name,
				      set >> group > 1 ? ", " : "");
}

const char *group_fallback_event(enum group group, const strings *chosen)
{
	bool has_first = chosen->n && skip_prefix(groups[group].tracepoints, chosen->at[0]);

	return has_first ? NULL : groups[group].fallback_event;
}

void group_select(enum group group, const strings *offered, strings *chosen)
{
	strings patterns = { 0 };

	strings_split(&patterns, groups[group].tracepoints ?: "", " ");
	vec_each(pattern, &patterns)
		vec_each(name, offered)
			if (fnmatch(*pattern, *name, 0) == 0 &&
			    fnmatch(UNSAMPLEABLE, *name, 0) != 0)
				strings_add(chosen, "%s", *name);
	strings_free(&patterns);
}
