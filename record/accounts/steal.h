/* The time that a hypervisor took from each CPU, from /proc/stat. */
#pragma once

#include "record/accounts/store.h"

struct cpu_steal {
	u64 read_at; /* 0 if it was never read */
	u64 stolen_ns, busy_ns; /* the kernel's totals then */
	u64 unstored_busy_ns;
	bool had_any;
};

struct steal {
	struct store store;
	VEC(struct cpu_steal) cpus; /* by number */
};

/*
 * Stores a reading for each CPU whose steal time grew. A @baseline stores nothing. The @last
 * reading before a pause or the end is stored for every CPU that has had steal time.
 */
void steal_read(struct steal *steal, bool baseline, bool last);
void steal_free(struct steal *steal);
