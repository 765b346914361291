/* The current context's helper threads, which do jobs ahead of whoever will need the results. */
#pragma once

#include <pthread.h>

#include "lib/mem.h"

#define POOL_FEEDERS 8 /* one thread that takes all their results can keep no more busy */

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
	VEC(pthread_t) threads;
	unsigned allowed, idle, waiting; /* threads, threads and jobs */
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

/* Calls @task for each index below @count, on all threads and the caller's, and waits for them. */
void pool_each(size_t count, void (*task)(void *arg, size_t index), void *arg);

/* Ends the threads. Every job must have been awaited. */
void pool_close(void);
