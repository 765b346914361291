/* The parallel job that a process belongs to, as its launcher's variables tell. */
#pragma once

#include <sys/types.h>

#include "lib/base.h"

#define NO_RANK (-1)

struct job {
	s32 rank; /* NO_RANK outside a job, and then the other fields are empty */
	u32 local_size; /* ranks on this node; 0 if the launcher does not say */
	const char *key; /* an interned string that is the same in all ranks of this job alone */
};

/* The job that pt-record itself is a rank of. */
struct job job_own(void);

/* The rank that a launcher below pt-record gave to @pid, or NO_RANK. */
s32 job_rank_of(pid_t pid);
