/* What this host lets perf record. */
#pragma once

#include "lib/cpulist.h"
#include "record/options.h"

/* The least perf_event_paranoid that forbids each thing to ordinary users. */
enum privilege {
	TO_TRACE,
	TO_WATCH_CPUS,
	TO_SEE_KERNEL
};

struct host {
	strings perf; /* the words that run it */
	int paranoid;
	bool privileged; /* perf is, whatever the setting */
	int open_errno; /* the errno if not even a process's own events open, else 0 */

	const char *tracefs; /* NULL if it is not mounted */
	strings tracepoints; /* as perf will see them; none if it cannot */

	u32 cpus; /* that are online */
	u64 lockable; /* pages, over all CPUs; U64_MAX if there is no limit */
	bool in_pid_namespace;
};

/* Returns -1 after reporting that perf cannot be run, or that -C names an absent CPU. */
int host_examine(struct host *host, const struct record_options *options);
void host_free(struct host *host);

static inline bool host_allows(const struct host *host, enum privilege what)
{
	return host->privileged || host->paranoid < (int)what;
}

/* Where sysfs is, which SYSFS_PATH changes as it does for perf. */
const char *sysfs(void);
/* NULL if sysfs does not say. The caller puts it. */
struct perf_cpu_map *online_cpus(void);
