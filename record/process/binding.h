/* The CPUs that the program starts on, and whether it kept to them. */
#pragma once

#include <perf/cpumap.h>
#include <sys/types.h>

#include "lib/mem.h"

struct binding {
	const char *cpus; /* an interned list, or NULL if the program may run on every online CPU */
	u32 count;
	int other_cpu; /* an online CPU that is not in the list */
};

/* pt-record's own, which the program inherits. @online may be NULL. */
struct binding binding_among(const struct perf_cpu_map *online);

/* Counts the time that a process and its descendants run, on each of some CPUs and in all. */
struct binding_watch {
	VEC(int) events; /* the last counts on any CPU */
};

/* Call it while the process is held. */
void binding_watch_open(struct binding_watch *watch, const struct binding *binding, pid_t pid);
/* How long they have run on other CPUs: 0 if not at all, and U64_MAX if that is unknown. */
u64 binding_watch_strayed_ns(const struct binding_watch *watch);
void binding_watch_close(struct binding_watch *watch);
