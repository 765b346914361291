/*
 * The files of the cgroup hierarchy that has the cpu controller, of version 1 or 2. A cgroup's name
 * is its interned path from the mount point, and so "" for the top.
 */
#pragma once

#include "record/process/family.h"

struct cpu_cgroups {
	const char *mount; /* NULL if there is no such hierarchy */
	const char *top; /* what /proc/PID/cgroup calls the mount point, with "" for "/" */
	bool is_v1;
};

struct cpu_quota {
	u64 quota_ns, period_ns; /* zeros if there is none */
};

typedef VEC(const char *) cgroup_names;

struct cpu_cgroups cpu_cgroups_find(void);

/* The cgroup that a process is in, or NULL if that is unknown or outside the mount. */
const char *cpu_cgroup_of(const struct cpu_cgroups *cgroups, s32 pid);
/* NULL for the top. */
const char *cpu_cgroup_parent(const char *name);
/* Lists a cgroup and those below it. Returns false if they are too many, and some are left out. */
bool cpu_cgroup_list(const struct cpu_cgroups *cgroups, const char *name, cgroup_names *names);

void cpu_cgroup_add_processes(const struct cpu_cgroups *cgroups, const char *name, id_list *pids);
struct cpu_quota cpu_cgroup_quota(const struct cpu_cgroups *cgroups, const char *name);
/* For how long its own quota has stopped it, summed over the CPUs; or 0. */
u64 cpu_cgroup_throttled_ns(const struct cpu_cgroups *cgroups, const char *name);
