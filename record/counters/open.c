#include "record/counters/open.h"

#include <dirent.h>
#include <errno.h>
#include <perf/threadmap.h>

#include "lib/intern.h"
#include "lib/sys.h"
#include "record/host/host.h"

static bool list_has(const char *list, int cpu)
{
	for (char *end; *list; list = end + 1) {
		long low = strtol(list, &end, 10),
		     high = *end == '-' ? strtol(end + 1, &end, 10) : low;

		if (low <= cpu && cpu <= high)
			return true;
		if (*end != ',')
			break;
	}
	return false;
}

/* Either @cpu or @tid is -1. */
static int add_event(struct series *series, struct perf_event_attr attr, int cpu, pid_t tid)
{
	struct perf_cpu_map *cpus = cpu < 0 ? NULL : perf_cpu_map__new(intern_format("%d", cpu));
	struct perf_thread_map *threads = perf_thread_map__new_dummy();

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.inherit = cpu < 0;

	struct perf_evsel *evsel = threads && (cpus || cpu < 0) ? perf_evsel__new(&attr) : NULL;

	if (threads)
		perf_thread_map__set_pid(threads, 0, tid);

	int err = evsel ? -perf_evsel__open(evsel, cpus, threads) : ENOMEM;

	if (err)
		perf_evsel__delete(evsel);
	else
		vec_push(&series->events, (struct open_event){ evsel });
	perf_thread_map__put(threads);
	perf_cpu_map__put(cpus);
	return err;
}

static struct series *add_series(series_list *list, const struct counter *counter, s32 pid)
{
	vec_push(list, (struct series){ { counter->is_level ? SERIES_LEVEL : SERIES_RATE, pid,
					  counter->scale },
					counter->name,
					counter->unit,
					"",
					.core_kinds = 1 });
	return vec_last(list);
}

/* Closes the new series after an error. Returns 0, @err, or @if_none if there is no new series. */
static int conclude(series_list *list, size_t first, int err, int if_none)
{
	if (err) {
		series_close(list, first);
		return err;
	}
	return list->n > first ? 0 : if_none;
}

static bool is_read_on(const struct counter_part *part, int cpu, const char *chosen)
{
	return (!part->cpus || list_has(part->cpus, cpu)) &&
	       (part->shared || !chosen || list_has(chosen, cpu));
}

typedef VEC(int) cpu_numbers;

static cpu_numbers find_readers(const struct counter *counter, const char *chosen)
{
	struct perf_cpu_map *online = online_cpus();
	cpu_numbers readers = { 0 };

	for (int i = 0; online && i < perf_cpu_map__nr(online); i++) {
		int cpu = perf_cpu_map__cpu(online, i).cpu;
		bool reads = false;

		vec_each(part, &counter->parts)
			reads |= is_read_on(part, cpu, chosen);
		if (reads)
			vec_push(&readers, cpu);
	}
	perf_cpu_map__put(online);
	return readers;
}

/*
 * The list of CPUs that a shared counter on @cpu stands for. sysfs names only the CPU that reads
 * it, so this is the widest group that holds no other reader.
 */
static const char *covered_by(int cpu, const cpu_numbers *readers)
{
	static const char *const groups_of_cpus[] = {
		"../online",
		"topology/core_siblings_list",
		"topology/die_cpus_list",
		"cache/index3/shared_cpu_list",
		"topology/cluster_cpus_list",
		"topology/thread_siblings_list",
	};
	const char *covered = NULL;

	for (size_t i = 0; i < COUNT(groups_of_cpus) && !covered; i++) {
		char *list = read_text("%s/devices/system/cpu/cpu%d/%s", sysfs(), cpu,
				       groups_of_cpus[i]);
		bool alone = list;

		vec_each(reader, readers)
			alone = alone && list_has(list, *reader) == (*reader == cpu);
		covered = alone ? intern(list) : NULL;
		free(list);
	}
	return covered ?: intern_format("%d", cpu);
}

int series_open_on_cpus(series_list *list, const struct counter *counter, const char *cpus)
{
	cpu_numbers readers = find_readers(counter, cpus);
	size_t first = list->n;
	int err = 0;

	vec_each(cpu, &readers) {
		struct series *series = add_series(list, counter, -1);

		series->cpus = counter->parts.at->shared ? covered_by(*cpu, &readers)
							 : intern_format("%d", *cpu);
		vec_each(part, &counter->parts)
			if (!err && is_read_on(part, *cpu, cpus))
				err = add_event(series, part->attr, *cpu, -1);
	}
	vec_free(&readers);
	return conclude(list, first, err, ENODEV);
}

/*
 * All threads are listed before any is opened. Otherwise a new thread could inherit an event and
 * get its own as well.
 */
static strings threads_of(s32 pid)
{
	DIR *dir = opendir(intern_format("/proc/%d/task", pid));
	strings tids = { 0 };

	for (struct dirent *entry; dir && (entry = readdir(dir));)
		if (entry->d_name[0] != '.')
			strings_add(&tids, "%s", entry->d_name);
	if (dir)
		closedir(dir);
	return tids;
}

static int open_in_process(series_list *list, const struct counter *counter, s32 pid)
{
	struct series *series = add_series(list, counter, pid);
	strings tids = threads_of(pid);
	int err = 0;

	if (counter->parts.at->cpus)
		series->core_kinds = counter->parts.n;
	vec_each(tid, &tids) {
		vec_each(part, &counter->parts)
			if (!err)
				err = add_event(series, part->attr, -1,
						(pid_t)strtol(*tid, NULL, 10));
		if (err == ESRCH)
			err = 0;
	}
	if (!series->events.n)
		series_close(list, list->n - 1);
	strings_free(&tids);
	return err;
}

int series_open_in_processes(series_list *list, const struct counter *counter, const s32 *pids,
			     size_t count)
{
	size_t first = list->n;
	int err = 0;

	for (size_t i = 0; i < count && !err; i++)
		err = open_in_process(list, counter, pids[i]);
	return conclude(list, first, err, ESRCH);
}
