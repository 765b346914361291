#include "record/capture/describe.h"

#include <glob.h>
#include <sys/timex.h>
#include <sys/utsname.h>

#include "lib/intern.h"
#include "lib/sys.h"

#define CPUS "%s/devices/system/cpu"

static void add_clock_quality(struct output *output)
{
	struct timex ntp = { 0 };

	if (adjtimex(&ntp) < 0)
		return;
	output_add_fact(output, "ntp-synchronized", ntp.status & STA_UNSYNC ? "0" : "1");
	output_add_fact(output, "ntp-maxerror-us", intern_format("%ld", (long)ntp.maxerror));
	output_add_fact(output, "ntp-esterror-us", intern_format("%ld", (long)ntp.esterror));
}

/* The block tracepoints know a disk only by its number. sysfs hides the paths to an NVMe disk. */
static void add_disk_names(struct output *output)
{
	char *text = read_text("/proc/diskstats");

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		strings words = { 0 };

		strings_split(&words, line, " ");
		if (words.n > 2)
			output_add_fact(output,
					intern_format("disk-%s:%s", words.at[0], words.at[1]),
					words.at[2]);
		strings_free(&words);
	}
	free(text);
}

static void add_facts(struct output *output, const struct plan *plan)
{
	char *boot = read_text("/proc/sys/kernel/random/boot_id");
	struct utsname host;

	uname(&host);
	output_add_fact(output, "host", host.nodename);
	output_add_fact(output, "arch", host.machine);
	output_add_fact(output, "boot", boot);
	output_add_fact(output, "cpus", plan->on_cpus ? plan->target->cpus : NULL);
	output_add_fact(output, "job", plan->job->key);
	output_add_fact(output, "program-calls", plan->has_program_calls ? "1" : NULL);
	output_add_fact(output, "follows-cgroup", plan->follows_cgroup ? "1" : NULL);
	output_add_fact(output, "binding", plan->is_bound ? plan->target->binding.cpus : NULL);
	if (plan->on_cpus && plan->target->cpus && plan->target->command)
		output_add_fact(output, "command", base_name(*plan->target->command));
	output_add_fact(output, "attached", plan->target->pids.n ? "1" : NULL);
	add_clock_quality(output);
	if (plan->groups & BIT(GROUP_IO))
		add_disk_names(output);
	free(boot);
}

static s32 numa_node_of(s32 cpu)
{
	char *pattern = xformat(CPUS "/cpu%d/node[0-9]*", sysfs(), cpu);
	s32 node = -1;
	glob_t found;

	if (glob(pattern, 0, NULL, &found) == 0) {
		node = (s32)strtol(base_name(found.gl_pathv[0]) + strlen("node"), NULL, 10);
		globfree(&found);
	}
	free(pattern);
	return node;
}

static void add_idle_states(struct output *output, s32 cpu)
{
	for (u32 index = 0;; index++) {
		char *name = read_text(CPUS "/cpu%d/cpuidle/state%u/name", sysfs(), cpu, index);

		if (!name)
			return;

		char *about = read_text(CPUS "/cpu%d/cpuidle/state%u/desc", sysfs(), cpu, index);
		buffer payload = { 0 };

		buffer_add(&payload, &index, sizeof(index));
		buffer_add(&payload, name, strlen(name) + 1);
		buffer_add(&payload, about ?: "", strlen(about ?: "") + 1);
		output_add(output, SIDE_CPUIDLE, payload.at, payload.n);
		vec_free(&payload);
		free(name);
		free(about);
	}
}

static void add_cpus(struct output *output)
{
	struct perf_cpu_map *online = online_cpus();

	for (int i = 0; online && i < perf_cpu_map__nr(online); i++) {
		s32 cpu = perf_cpu_map__cpu(online, i).cpu;
		struct side_cpu place = {
			cpu,
			(s32)read_number(10, -1, CPUS "/cpu%d/topology/physical_package_id",
					 sysfs(), cpu),
			(s32)read_number(10, -1, CPUS "/cpu%d/topology/core_id", sysfs(), cpu),
			numa_node_of(cpu),
		};

		output_add(output, SIDE_CPU, &place, sizeof(place));
	}
	add_idle_states(output, online ? perf_cpu_map__cpu(online, 0).cpu : 0);
	perf_cpu_map__put(online);
}

/* @event is system:name as -e takes it: either may be a pattern, and terms may follow. */
static void add_formats_of(struct output *output, const char *tracefs, const char *event)
{
	int system = (int)strcspn(event, ":");
	const char *name = event + system + !!event[system];
	char *pattern = xformat("%s/events/%.*s/%.*s/format", tracefs, system, event,
				(int)strcspn(name, ":/"), name);
	glob_t found;

	if (glob(pattern, 0, NULL, &found) == 0) {
		for (size_t i = 0; i < found.gl_pathc; i++) {
			char *text = read_text("%s", found.gl_pathv[i]);
			char *folder = found.gl_pathv[i] + strlen(tracefs) + strlen("/events/");

			if (text)
				output_add_named(output, SIDE_FORMAT, strsep(&folder, "/"), text,
						 strlen(text));
			free(text);
		}
		globfree(&found);
	}
	free(pattern);
}

/* perf stores the formats only when it finishes, so a crash would leave its samples unreadable. */
static void add_formats(struct output *output, const struct plan *plan)
{
	strings events = { 0 };

	for (enum group group = 0; group < GROUPS; group++)
		plan_tracepoints(plan, group, &events);
	vec_each(list, &plan->settings->events)
		strings_split(&events, *list, ",{}");
	vec_each(event, &events)
		if (plan->host->tracefs)
			add_formats_of(output, plan->host->tracefs, *event);
	strings_free(&events);
}

void describe_recording(struct output *output, const struct plan *plan)
{
	add_facts(output, plan);
	add_cpus(output);
	add_formats(output, plan);
}
