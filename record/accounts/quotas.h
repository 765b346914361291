/* For how long CPU quotas have stopped the program, from the cpu.stat of its cgroups. */
#pragma once

#include "lib/map.h"
#include "record/accounts/cpu_cgroups.h"
#include "record/accounts/store.h"

struct quotas {
	struct store store;
	struct cpu_cgroups cgroups;
	struct map watched; /* by name: the program's cgroups, and all above them */
	struct map at_start; /* by name, 1 + the throttled time before the program ran */
	bool knows_all_at_start; /* so a cgroup that is not in that map was made since */
	u64 read_at;
	bool has_any; /* a watched cgroup has a quota */
};

/* Call it before the program runs. Returns false if there are no cgroups to watch. */
bool quotas_open(struct quotas *quotas);

/*
 * Watches the cgroup that a process is in, and those above it, until the end of the next round. The
 * throttled time of a new one counts @from_now, or else from when the program may have entered it.
 */
void quotas_watch(struct quotas *quotas, s32 pid, bool from_now);

/*
 * Ends a round, and stores by how much the throttled time grew in it, unless this is a @baseline.
 * The keys of @program are the pids of the program's processes.
 */
void quotas_read(struct quotas *quotas, const struct map *program, bool baseline);
void quotas_free(struct quotas *quotas);
