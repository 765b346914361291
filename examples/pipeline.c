/*
 * A small pipeline: one thread hands out work in bursts, and three compute and write the results.
 * Its trace has wake-ups, preemptions, system calls and idle CPUs.
 */
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
	WORKERS = 3,
	BURSTS = 40,
	STEPS = 100000,
	PAUSE_NS = 3000000
};

static sem_t work, done;
static int results;

static double integrate(int steps)
{
	double sum = 0;

	for (int i = 0; i < steps; i++)
		sum += sin(M_PI * i / steps);
	return sum * M_PI / steps;
}

static void *worker(void *name)
{
	pthread_setname_np(pthread_self(), name);
	for (int burst = 0; burst < BURSTS; burst++) {
		sem_wait(&work);
		dprintf(results, "%f\n", integrate(STEPS));
		sem_post(&done);
	}
	return NULL;
}

int main(void)
{
	static char names[WORKERS][16];
	pthread_t threads[WORKERS];

	results = open("/dev/null", O_WRONLY);
	sem_init(&work, 0, 0);
	sem_init(&done, 0, 0);
	for (int i = 0; i < WORKERS; i++) {
		snprintf(names[i], sizeof(names[i]), "worker-%c", '0' + i);
		pthread_create(&threads[i], NULL, worker, names[i]);
	}
	for (int burst = 0; burst < BURSTS; burst++) {
		for (int i = 0; i < WORKERS; i++)
			sem_post(&work);
		for (int i = 0; i < WORKERS; i++)
			sem_wait(&done);
		nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
	}
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
	printf("%d workers did %d bursts\n", WORKERS, BURSTS);
	return 0;
}
