#include "lib/formats/needs.h"

/* clang-format off */
#define FROM(group, what) { BIT(GROUP_##group), what }
/* clang-format on */
#define INTERRUPT_TRACEPOINTS "interrupt tracepoints"

/* No class tells whether the needs of switches and of stacks are met; model/coverage.c judges
 * those. */
const struct need_info needs[NEEDS] = {
	[NEED_SWITCHES] = {
		.name = "switches",
		.providers = { FROM(SCHED, "sched_switch"), { OFFER_SWITCH_RECORDS, "switch records" } },
		.without = "nothing tells running from waiting. Record with pt-record -a",
		.always_open = true,
	},
	[NEED_OTHER_PROCESSES] = {
		.name = "other processes",
		.without = "who took a CPU is not known. Record with -a",
	},
	[NEED_WAKEUPS] = {
		.name = "wake-ups",
		.classes = { "sched:sched_wak*" },
		.providers = { FROM(SCHED, "sched_waking") },
		.without = "waiting for a CPU after a sleep may count as blocked. Record with -a",
	},
	[NEED_SYSCALLS] = {
		.name = "system calls",
		.classes = { "*syscalls:sys_*" },
		.providers = { FROM(SYSCALLS, "raw_syscalls") },
		.without = "their time counts as own code",
		.always_open = true,
	},
	[NEED_IRQS] = {
		.name = "IRQs",
		.classes = { "irq:irq_handler_entry", "irq_vectors:*" },
		.providers = { FROM(IRQ, INTERRUPT_TRACEPOINTS) },
		.without = "their time counts for the code that they hit",
		.always_open = true,
	},
	[NEED_SOFT_IRQS] = {
		.name = "soft IRQs",
		.classes = { "irq:softirq_entry" },
		.providers = { FROM(SOFTIRQ, INTERRUPT_TRACEPOINTS) },
	},
	[NEED_TICKS] = {
		.name = "ticks and IPIs",
		.classes = { "irq_vectors:*", "ipi:*", "powerpc:timer_interrupt_*" },
		.providers = { FROM(VECTORS, INTERRUPT_TRACEPOINTS) },
	},
	[NEED_FAULTS] = {
		.name = "page faults",
		.classes = { ROLE_FAULTS, "exceptions:page_fault_*" },
		.providers = { FROM(MEMORY, "a tracepoint or a software event") },
	},
	[NEED_STALLS] = {
		.name = "memory stalls",
		.classes = { "vmscan:*_begin", "compaction:*_begin" },
		.providers = { { OFFER_MEMORY_TRACEPOINTS, "reclaim and compaction tracepoints" } },
	},
	[NEED_SAMPLES] = {
		.name = "samples",
		.classes = { ROLE_PROFILE },
		.providers = { { OFFER_CYCLES, "cycles, with --sample" },
			       { OFFER_ALWAYS, "cpu-clock, with --sample" } },
		.without = "own code is not split by function. Record with --sample",
	},
	[NEED_STACKS] = {
		.name = "call stacks",
		.optional = true,
	},
	[NEED_CSTATES] = {
		.name = "C-states",
		.classes = { "mwait", "power:cpu_idle" },
		.providers = { FROM(PT_POWER, "PT's MWAIT"), FROM(POWER, "power:cpu_idle") },
		.must_occur = true, /* many virtual machines have the tracepoint, and never fire it */
		.always_open = true,
	},
	[NEED_PT] = {
		.name = "Intel PT",
		.classes = { "cbr" },
		.providers = { FROM(PT, "PT's CBR") },
		.always_open = true,
	},
	[NEED_MARKS] = {
		.name = "marks",
		.classes = { "mark:begin" },
		.providers = { { OFFER_ALWAYS, "libptmark" } },
	},
	[NEED_TASKS] = {
		.name = "tasks",
		.classes = { "runtime:task_start" },
	},
	[NEED_BLOCK_REQUESTS] = {
		.name = "block requests",
		.classes = { "block:block_rq_issue" },
		.providers = { FROM(IO, "block tracepoints") },
		.optional = true,
	},
	[NEED_OWN_WAKEUPS] = {
		.classes = { "sched:sched_wak*" },
	},
	[NEED_SWITCH_STACKS] = {
		.classes = { ROLE_SWITCH_STACKS },
		.providers = { { OFFER_KERNEL_EVENTS, "context-switches, with --stacks" } },
	},
	[NEED_CPUFREQ] = {
		.classes = { "power:cpu_frequency" },
		.providers = { FROM(POWER, "power:cpu_frequency, if the kernel sets the frequency") },
	},
	[NEED_APERF] = {
		.classes = { POLLED_FREQUENCY_BEGIN },
		.providers = { { OFFER_APERF, "APERF/MPERF" } },
	},
	[NEED_PWRE] = {
		.classes = { "pwre" },
		.providers = { FROM(PT_POWER, "PT's PWRE and PWRX") },
		.must_occur = true, /* PT has the class on every CPU, and few CPUs write it */
		.always_open = true,
	},
	[NEED_PWRX] = {
		.classes = { "pwrx" },
		.providers = { FROM(PT_POWER, "PT's PWRX") },
		.always_open = true,
	},
	[NEED_EXSTOP] = {
		.classes = { "exstop" },
		.providers = { FROM(PT_POWER, "PT's EXSTOP") },
		.must_occur = true,
		.always_open = true,
	},
	[NEED_PTWRITE] = {
		.classes = { "ptwrite" },
		.providers = { FROM(PTWRITE, "PT's PTWRITE") },
		.always_open = true,
	},
	[NEED_POLLED] = {
		.classes = { POLLED_BEGIN },
		.providers = { { OFFER_POLLED, "counters" } },
	},
	[NEED_THREAD_COUNTERS] = {
		.providers = { { OFFER_ALWAYS, "libptmark, with --region-counters" } },
		.always_open = true,
	},
	[NEED_GAPS] = {
		.providers = { { OFFER_ALWAYS, "perf's own count" } },
		.always_open = true,
	},
	[NEED_RUNTIME] = {
		.classes = { "runtime:*" },
	},
	[NEED_FLUSHES] = {
		.classes = { "tracer:flush_enter" },
	},
	[NEED_GPU] = {
		.classes = { "gpu:*" },
	},
	[NEED_MPI] = {
		.classes = { "mpi:step" },
		.providers = { { OFFER_ALWAYS, "MPI's calls, with --mpi" } },
	},
	[NEED_OPENMP] = {
		.classes = { "runtime:stack_unknown" },
	},
};
