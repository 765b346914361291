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
	VEC(int) parts;
	int whole;
	bool failed; /* a counter could not be read */
	u64 whole_ns; /* as of the last look */
	u64 strayed_ns; /* at most so much of it was on other CPUs */
};

/* Call it while the process is held. */
void binding_watch_open(struct binding_watch *watch, const struct binding *binding, pid_t pid);
/* Returns whether they have run on other CPUs since the last look, or that is unknown. */
bool binding_watch_look(struct binding_watch *watch);
void binding_watch_close(struct binding_watch *watch);
