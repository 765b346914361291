#include "record/process/binding.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/cpulist.h"
#include "lib/intern.h"

#define SLACK_NS (NS_PER_MS / 10)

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
		vec_push(&watch->parts, open_clock(pid, perf_cpu_map__cpu(cpus, i).cpu));
	watch->whole = open_clock(pid, -1);
	perf_cpu_map__put(cpus);
}

static u64 read_clock(struct binding_watch *watch, int fd)
{
	u64 ns = 0;

	watch->failed |= read(fd, &ns, sizeof(ns)) != sizeof(ns);
	return ns;
}

/* The program runs on meanwhile, so the whole is read before and after its parts, for two bounds.
 */
bool binding_watch_look(struct binding_watch *watch)
{
	u64 before = read_clock(watch, watch->whole), parts = 0;

	vec_each(fd, &watch->parts)
		parts += read_clock(watch, *fd);

	u64 after = read_clock(watch, watch->whole);

	watch->whole_ns = after;
	if (!watch->failed && before <= parts + watch->strayed_ns + SLACK_NS)
		return false;
	watch->strayed_ns = after - MIN(after, parts);
	return true;
}

void binding_watch_close(struct binding_watch *watch)
{
	if (watch->parts.n)
		close(watch->whole);
	vec_each(fd, &watch->parts)
		close(*fd);
	vec_free(&watch->parts);
}
