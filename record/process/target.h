/* What a recording follows: a new command, running processes, or CPUs. */
#pragma once

#include "record/process/binding.h"

/* If neither CPUs nor running processes are named, the command is followed. */
struct target {
	const char *const *command; /* NULL if there is none */
	bool all_cpus; /* -a */
	const char *cpus; /* the list of -C, or NULL */
	strings perf_words; /* -p, -t and -u with their values, as perf takes them */
	VEC(s32) pids; /* of -p */
	struct binding binding; /* that the command starts with */
};

static inline bool target_is_cpus(const struct target *target)
{
	return target->all_cpus || target->cpus;
}
