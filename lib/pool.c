#include "lib/pool.h"

#define THREADS_MOST 8 /* one thread takes all their results, and can keep no more busy */

static struct {
	pthread_mutex_t lock;
	pthread_cond_t submitted, finished;
	struct pool_job ring; /* of those that wait; the oldest is next */
	pthread_t threads[THREADS_MOST];
	unsigned allowed, started, idle;
	bool closing;
} pool = { PTHREAD_MUTEX_INITIALIZER,
	   PTHREAD_COND_INITIALIZER,
	   PTHREAD_COND_INITIALIZER,
	   { .next = &pool.ring, .before = &pool.ring } };

void pool_allow(unsigned threads)
{
	pool.allowed = MIN(threads, THREADS_MOST);
}

/* Called, and returns, with the lock held. */
static void run(struct pool_job *job)
{
	job->before->next = job->next;
	job->next->before = job->before;
	job->state = JOB_RUNNING;
	pthread_mutex_unlock(&pool.lock);
	job->run(job);
	pthread_mutex_lock(&pool.lock);
	job->state = JOB_DONE;
	pthread_cond_broadcast(&pool.finished);
}

static void *work(void *unused)
{
	pthread_mutex_lock(&pool.lock);
	while (!pool.closing) {
		if (pool.ring.next != &pool.ring) {
			run(pool.ring.next);
			continue;
		}
		pool.idle++;
		pthread_cond_wait(&pool.submitted, &pool.lock);
		pool.idle--;
	}
	pthread_mutex_unlock(&pool.lock);
	return unused;
}

void pool_submit(struct pool_job *job)
{
	pthread_mutex_lock(&pool.lock);
	*job = (struct pool_job){ job->run, JOB_WAITING, &pool.ring, pool.ring.before };
	job->before->next = pool.ring.before = job;
	if (!pool.idle && pool.started < pool.allowed)
		pool.started += pthread_create(&pool.threads[pool.started], NULL, work, NULL) == 0;
	pthread_cond_signal(&pool.submitted);
	pthread_mutex_unlock(&pool.lock);
}

void pool_await(struct pool_job *job)
{
	pthread_mutex_lock(&pool.lock);
	while (job->state != JOB_DONE) {
		if (job->state == JOB_WAITING || pool.ring.next != &pool.ring)
			run(job->state == JOB_WAITING ? job : pool.ring.next);
		else
			pthread_cond_wait(&pool.finished, &pool.lock);
	}
	pthread_mutex_unlock(&pool.lock);
}

void pool_close(void)
{
	pthread_mutex_lock(&pool.lock);
	pool.closing = true;
	pthread_cond_broadcast(&pool.submitted);
	pthread_mutex_unlock(&pool.lock);
	for (; pool.started; pool.started--)
		pthread_join(pool.threads[pool.started - 1], NULL);
	pool.closing = false;
}
