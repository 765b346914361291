/* Keeps a perf that follows processes from opening more than it was asked for. */
#pragma once

#include "lib/base.h"

/* It is preloaded into perf, and says that only the CPUs in this variable are online. */
#define ONLINE_LIBRARY "lib/ptprv/libptonline.so"
#define ONLINE_VARIABLE "PTPRV_ONLINE_CPUS"

#define CANNOT_CONFINE "cannot put a seccomp filter on perf" /* begins the error */

/* All zeros leaves perf as it is. */
struct confinement {
	/* With PT, perf otherwise adds every switch of the host, if it has the privilege. */
	bool no_whole_cpus;

	/* perf's -C and -p exclude each other, so it has no option for following on some CPUs. */
	const char *cpus; /* a list, or NULL for all */
	int other_cpu; /* an online CPU that is not in that list */
	s32 program;
};

/*
 * Call it in the child that will run perf. Returns -1 after an error. A
 * confined perf cannot gain privilege, through sudo or otherwise.
 */
int confine_perf(const struct confinement *c);
