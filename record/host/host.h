/* What this host lets perf record. */
#pragma once

#include "lib/cpulist.h"
#include "lib/mem.h"
#include "record/host/reason.h"

#define CPU_NUMBERS 65536 /* every CPU's number is below this */

/* Each value is the lowest perf_event_paranoid that forbids the action to ordinary users. */
enum privilege {
	TO_TRACE,
	TO_WATCH_CPUS,
	TO_SEE_KERNEL
};

struct host {
	strings perf; /* the start of a command that runs perf */
	bool through_sudo;
	bool perf_gains_privilege; /* through sudo, or by the capabilities of its file */
	int paranoid;
	bool privileged; /* perf may ignore perf_event_paranoid */
	int open_errno; /* not 0 if a process cannot even open events on itself */

	const char *tracefs; /* NULL if it is not mounted */
	strings tracepoints; /* "system:name" of the tracepoints that perf can read */

	u32 cpus; /* how many are online */
	u64 lockable; /* pages for perf's buffers, over all CPUs; U64_MAX if there is no limit */
	bool in_pid_namespace;
};

/*
 * Examines the host as the program @perf will see it. Returns -1 after reporting that @perf cannot
 * be run, or that a CPU in the list @cpus is offline. @cpus may be NULL. Call host_free() anyway.
 */
int host_examine(struct host *host, const char *perf, bool through_sudo, const char *cpus);
void host_free(struct host *host);

static inline bool host_allows(const struct host *host, enum privilege what)
{
	return host->privileged || host->paranoid < (int)what;
}

#define USE_SUDO "Run with --sudo, or ask for: " /* begins a way out */

/* Why perf_event_paranoid forbids what is @wanted. */
struct unavailable_reason host_paranoid_reason(const struct host *host, enum privilege wanted);

/* Where sysfs is mounted. SYSFS_PATH overrides it, as it does for perf. */
const char *sysfs(void);
/* The online CPUs, or NULL if sysfs does not list them. The caller calls perf_cpu_map__put(). */
struct perf_cpu_map *online_cpus(void);
