/* What can be recorded, in groups that are switched on and off together. */
#pragma once

#include "lib/mem.h"

enum group {
	GROUP_SCHED,
	GROUP_IRQ,
	GROUP_SOFTIRQ,
	GROUP_VECTORS,
	GROUP_SYSCALLS,
	GROUP_MEMORY,
	GROUP_POWER,
	GROUP_IO,
	GROUP_PT,
	GROUP_PTWRITE,
	GROUP_PT_POWER,
	GROUPS,
};

typedef u32 group_set; /* a bit for each */

#define ALL_GROUPS ((group_set)BIT(GROUPS) - 1)
#define PT_GROUPS ((group_set)(BIT(GROUP_PT) | BIT(GROUP_PTWRITE) | BIT(GROUP_PT_POWER)))
/* What --program-calls records for the program alone. */
#define CALL_GROUPS ((group_set)(BIT(GROUP_SYSCALLS) | BIT(GROUP_MEMORY)))

struct group_info {
	const char *name, *about;
	const char *tracepoints; /* shell patterns between spaces, or NULL */
	const char *fallback_event; /* a software event, in place of its first tracepoint */
	bool needs_cpus; /* its events come while other tasks run, so it takes -a */
	bool rare; /* most hosts lack it, so its absence gets no note */
	bool off_by_default;
};

extern const struct group_info groups[GROUPS];

/* The groups that are recorded unless the user says otherwise. */
group_set groups_by_default(void);
/* Parses a list like "sched,irq". Returns false if some name is not a group's. */
bool groups_parse(const char *list, group_set *set);
/* Appends the names, with commas between. */
void groups_print(buffer *out, group_set set);
/* The software event to record if the group's first tracepoint is not @chosen; or NULL. */
const char *group_fallback_event(enum group group, const strings *chosen);
/* Adds those of the @offered tracepoints that belong to a group. */
void group_select(enum group group, const strings *offered, strings *chosen);
