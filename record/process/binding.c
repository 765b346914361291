#include "record/process/binding.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/cpulist.h"
#include "lib/intern.h"

/* The counters start and stop a moment apart at each switch. */
#define SLACK_NS (NS_PER_MS / 10)
#define SLACK_DIVISOR 1000

struct binding binding_among(const struct perf_cpu_map *online)
{
	struct binding binding = { .other_cpu = -1 };
	buffer list = { 0 };
	cpu_set_t own;

	if (!online || sched_getaffinity(0, sizeof(own), &own))
		return binding;
	for (int i = 0; i < perf_cpu_map__nr(online); i++) {
		int cpu = perf_cpu_map__cpu(online, i).cpu;

		if (CPU_ISSET(cpu, &own))
			buffer_printf(&list, "%s%d", binding.count++ ? "," : "", cpu);
		else if (binding.other_cpu < 0)
			binding.other_cpu = cpu;
	}
	if (binding.count && binding.other_cpu >= 0)
		binding.cpus = intern(buffer_text(&list));
	vec_free(&list);
	return binding;
}

static int open_clock(pid_t pid, int cpu)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE,	  sizeof(attr),
					PERF_COUNT_SW_TASK_CLOCK, .inherit = true,
					.exclude_kernel = true,	  .exclude_hv = true };

	return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

void binding_watch_open(struct binding_watch *watch, const struct binding *binding, pid_t pid)
{
	struct perf_cpu_map *cpus = cpulist_parse(binding->cpus, CPU_SETSIZE);

	for (int i = 0; cpus && i < perf_cpu_map__nr(cpus); i++)
		vec_push(&watch->events, open_clock(pid, perf_cpu_map__cpu(cpus, i).cpu));
	vec_push(&watch->events, open_clock(pid, -1));
	perf_cpu_map__put(cpus);
}

/* The total is read first, so that it cannot gain on its parts while the program runs. */
u64 binding_watch_strayed_ns(const struct binding_watch *watch)
{
	u64 total = 0, parts = 0;

	for (size_t i = watch->events.n; i--;) {
		u64 ns;

		if (read(watch->events.at[i], &ns, sizeof(ns)) != sizeof(ns))
			return U64_MAX;
		*(i + 1 == watch->events.n ? &total : &parts) += ns;
	}
	return total > parts + SLACK_NS + total / SLACK_DIVISOR ? total - parts : 0;
}

void binding_watch_close(struct binding_watch *watch)
{
	vec_each(fd, &watch->events)
		close(*fd);
	vec_free(&watch->events);
}
