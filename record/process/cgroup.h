/*
 * A cgroup that holds the program, so that perf can tell it from other processes without events
 * that each thread inherits. It lies below the program's own and enables no controller, so the
 * program keeps its limits.
 */
#pragma once

#include <sys/types.h>

#include "lib/base.h"

#define CGROUP_WAY_OUT "Run as root, or under: systemd-run --user --scope"

/* The strings are interned. Names are paths from the mount point. */
struct cgroup {
	const char *mount; /* of the hierarchy that perf's -G uses */
	bool is_v1;
	const char *home; /* the one that pt-record is in */
	const char *name; /* ends in XXXXXX until it is made */
	bool made; /* by pt-record; a batch system's own may serve instead */
};

/*
 * Chooses a cgroup for a program, or for all ranks of a node if it is @shared. Returns why there
 * can be none, or NULL.
 */
const char *cgroup_choose(struct cgroup *cgroup, bool shared);

/* Whether the program's home has a limit, which a runtime might not find from the cgroup below. */
bool cgroup_home_has_limit(const struct cgroup *cgroup);

/* These two return why they failed, or NULL. */
const char *cgroup_make(struct cgroup *cgroup);
const char *cgroup_add(const struct cgroup *cgroup, pid_t pid);

/* Sends home the processes that are left, and removes the cgroup if pt-record made it. */
void cgroup_remove(struct cgroup *cgroup);
