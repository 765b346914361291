/* The parallel job that a process belongs to, as its launcher's variables tell. */
#pragma once

#include <sys/types.h>

#include "lib/base.h"

#define NO_RANK (-1)

struct job {
	s32 rank; /* or NO_RANK, and then the rest is empty */
	u32 local_size; /* ranks on this node; 0 if the launcher does not say */
	const char *key; /* a name, which tells this job from any other */
};

struct job job_own(void);

/* The rank that a launcher other than pt-record's own gave this process, or NO_RANK. */
s32 job_rank_of(pid_t pid);
