/* Threads that do jobs ahead of whoever will need their results. */
#pragma once

#include <pthread.h>

#include "lib/mem.h"

struct pool_job {
	void (*run)(struct pool_job *self);
	enum {
		JOB_DONE,
		JOB_WAITING,
		JOB_RUNNING
	} state;
	struct pool_job *next, *before;
};

/* Lets there be so many, from when they are first needed. With none, a job runs when it is awaited.
 */
void pool_allow(unsigned threads);

void pool_submit(struct pool_job *job);

/* Returns once the job is done. It does it, or others, in place of standing by. */
void pool_await(struct pool_job *job);

/* Ends the threads, once every job has been awaited. */
void pool_close(void);
