#include "lib/pool.h"

#include "lib/context.h"

void pool_allow(unsigned threads)
{
	context_current()->pool.allowed = threads;
}

/* Called, and returns, with the lock held. */
static void run(struct pool *pool, struct pool_job *job)
{
	job->before->next = job->next;
	job->next->before = job->before;
	job->state = JOB_RUNNING;
	pool->waiting--;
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
	pool->waiting++;
	if (pool->waiting > pool->idle && pool->threads.n < pool->allowed) {
		vec_reserve(&pool->threads, 1);
		pool->threads.n +=
			context_start_thread(&pool->threads.at[pool->threads.n], work, pool) == 0;
	}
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

struct loop {
	void (*run)(void *arg, size_t index);
	void *arg;
	size_t count;
	atomic_size_t next;
};

struct looper {
	struct pool_job job;
	struct loop *loop;
};

static void run_loop(struct loop *loop)
{
	for (size_t index; (index = loop->next++) < loop->count;)
		loop->run(loop->arg, index);
}

static void join_loop(struct pool_job *job)
{
	run_loop(container_of(job, struct looper, job)->loop);
}

void pool_each(size_t count, void (*task)(void *arg, size_t index), void *arg)
{
	struct loop loop = { task, arg, count };
	size_t helpers = MIN(context_current()->pool.allowed, count - !!count);
	struct looper *loopers = xcalloc(helpers + 1, sizeof(*loopers));

	for (size_t i = 0; i < helpers; i++) {
		loopers[i] = (struct looper){ { join_loop }, &loop };
		pool_submit(&loopers[i].job);
	}
	run_loop(&loop);
	for (size_t i = 0; i < helpers; i++)
		pool_await(&loopers[i].job);
	free(loopers);
}

void pool_close(void)
{
	struct pool *pool = &context_current()->pool;

	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->submitted);
	pthread_mutex_unlock(&pool->lock);
	vec_each(thread, &pool->threads)
		pthread_join(*thread, NULL);
	vec_free(&pool->threads);
	pool->closing = false;
}
