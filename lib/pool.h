/* The current context's helper threads, which do jobs ahead of whoever will need the results. */
#pragma once

#include <pthread.h>

#include "lib/mem.h"

#define POOL_THREADS_MOST 8 /* one thread takes all their results, and can keep no more busy */

struct pool_job {
	void (*run)(struct pool_job *self);
	enum {
		JOB_DONE,
		JOB_WAITING,
		JOB_RUNNING
	} state;
	struct pool_job *next, *before;
};

struct pool {
	pthread_mutex_t lock;
	pthread_cond_t submitted, finished;
	struct pool_job ring; /* the head of the jobs that wait; its next is the oldest */
	pthread_t threads[POOL_THREADS_MOST];
	unsigned allowed, started, idle;
	bool closing;
};

#define POOL_INITIALIZER(pool)                                                                 \
	{                                                                                      \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, \
		{                                                                              \
			.next = &(pool).ring, .before = &(pool).ring                           \
		}                                                                              \
	}

/* Allows so many threads. Each starts when first needed. With none, a job runs when awaited. */
void pool_allow(unsigned threads);

void pool_submit(struct pool_job *job);

/* Returns once the job is done. Meanwhile the caller runs that job or others, and does not idle. */
void pool_await(struct pool_job *job);

/* Ends the threads. Every job must have been awaited. */
void pool_close(void);
