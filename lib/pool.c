#include "lib/pool.h"

#include "lib/context.h"

void pool_allow(unsigned threads)
{
	context_current()->pool.allowed = MIN(threads, POOL_THREADS_MOST);
}

/* Called, and returns, with the lock held. */
static void run(struct pool *pool, struct pool_job *job)
{
	job->before->next = job->next;
	job->next->before = job->before;
	job->state = JOB_RUNNING;
	pthread_mutex_unlock(&pool->lock);
	job->run(job);
	pthread_mutex_lock(&pool->lock);
	job->state = JOB_DONE;
	pthread_cond_broadcast(&pool->finished);
}

static void work(void *arg)
{
	struct pool *pool = arg;

	pthread_mutex_lock(&pool->lock);
	while (!pool->closing) {
		if (pool->ring.next != &pool->ring) {
			run(pool, pool->ring.next);
			continue;
		}
		pool->idle++;
		pthread_cond_wait(&pool->submitted, &pool->lock);
		pool->idle--;
	}
	pthread_mutex_unlock(&pool->lock);
}

void pool_submit(struct pool_job *job)
{
	struct pool *pool = &context_current()->pool;

	pthread_mutex_lock(&pool->lock);
	*job = (struct pool_job){ job->run, JOB_WAITING, &pool->ring, pool->ring.before };
	job->before->next = pool->ring.before = job;
	if (!pool->idle && pool->started < pool->allowed)
		pool->started +=
			context_start_thread(&pool->threads[pool->started], work, pool) == 0;
	pthread_cond_signal(&pool->submitted);
	pthread_mutex_unlock(&pool->lock);
}

void pool_await(struct pool_job *job)
{
	struct pool *pool = &context_current()->pool;

	pthread_mutex_lock(&pool->lock);
	while (job->state != JOB_DONE) {
		if (job->state == JOB_WAITING || pool->ring.next != &pool->ring)
			run(pool, job->state == JOB_WAITING ? job : pool->ring.next);
		else
			pthread_cond_wait(&pool->finished, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
}

void pool_close(void)
{
	struct pool *pool = &context_current()->pool;

	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->submitted);
	pthread_mutex_unlock(&pool->lock);
	for (; pool->started; pool->started--)
		pthread_join(pool->threads[pool->started - 1], NULL);
	pool->closing = false;
}
