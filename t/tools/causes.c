/*
 * An unmarked program that is slow for the reason that its argument names. It keeps to the first
 *one or two of its CPUs, and prints what it measured itself, as names and ns:
 *
 *	elapsed	from the start of the cause to its end
 *	cpu	the CPU time of its threads meanwhile
 *	delay	how long they waited for a CPU, by the kernel's schedstat
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/sys.h"

#define RUN_NS (400 * NS_PER_MS)
#define MOST_THREADS 4

static cpu_set_t allowed;
static u64 began;
static _Atomic u64 delay;
static const char *argument;

static pthread_mutex_t hot = PTHREAD_MUTEX_INITIALIZER, cold = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static u64 own_delay(void)
{
	int file = open("/proc/thread-self/schedstat", O_RDONLY);
	char text[128] = "";
	const char *second = read(file, text, sizeof(text) - 1) > 0 ? strchr(text, ' ') : NULL;

	close(file);
	return second ? strtoull(second, NULL, 10) : 0;
}

static void pin(long index)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	for (int cpu = 0; cpu < CPU_SETSIZE && !CPU_COUNT(&one); cpu++)
		if (CPU_ISSET(cpu, &allowed) && !index--)
			CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

static bool goes_on(void)
{
	return clock_ns(CLOCK_MONOTONIC) - began < RUN_NS;
}

static NOINLINE void spin(u64 ns)
{
	for (u64 end = clock_ns(CLOCK_MONOTONIC) + ns; clock_ns(CLOCK_MONOTONIC) < end;)
		for (volatile int i = 0; i < 20000; i++)
			;
}

static void work(long index)
{
	(void)index;
	spin(RUN_NS);
}

static void nap(long index)
{
	(void)index;
	while (goes_on())
		usleep(20000);
}

/* At the lowest priority, it waits long for a busy CPU after each sleep. */
static void starve(long index)
{
	(void)index;
	sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 });
	while (goes_on())
		usleep(100);
}

static void read_pipe(long index)
{
	int fifo = open(argument, O_RDONLY);
	char byte;

	(void)index;
	while (goes_on() && read(fifo, &byte, 1) > 0)
		;
	close(fifo);
}

static void make_tiny_calls(long index)
{
	(void)index;
	for (int i = 0; i < 100000; i++)
		syscall(SYS_getppid);
}

static void make_long_calls(long index)
{
	static char buffer[256 * KIB];
	int file = open("/dev/urandom", O_RDONLY);

	(void)index;
	while (goes_on() && read(file, buffer, sizeof(buffer)) > 0)
		;
	close(file);
}

/* Reading maps the page of zeros, so each fault does the same little work. */
static void fault(long index)
{
	size_t page = sysconf(_SC_PAGESIZE), size = 150000 * page;
	volatile char *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)index;
	madvise((void *)pages, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		(void)pages[at];
}

static void share_a_lock(long index)
{
	pin(index);
	while (goes_on()) {
		pthread_mutex_lock(&hot);
		spin(8 * NS_PER_MS);
		pthread_mutex_unlock(&hot);
		spin(NS_PER_MS);
	}
}

static void end_alone(long index)
{
	pin(index);
	spin(index ? RUN_NS / 4 : RUN_NS);
}

static void straggle(long index)
{
	pin(index);
	if (index)
		prctl(PR_SET_NAME, "late");
	for (int i = 0; i < 20; i++) {
		spin(index ? RUN_NS / 20 : RUN_NS / 80);
		pthread_barrier_wait(&barrier);
	}
}

static void work_evenly(long index)
{
	pin(index);
	spin(RUN_NS);
}

static void deadlock(long index)
{
	pthread_mutex_lock(index ? &hot : &cold);
	pthread_barrier_wait(&barrier);
	pthread_mutex_lock(index ? &cold : &hot);
}

static const struct cause {
	const char *name;
	void (*run)(long index);
	long threads;
} causes[] = {
	{ "work", work, 1 },
	{ "crowd", work, MOST_THREADS },
	{ "nap", nap, 1 },
	{ "starve", starve, 1 },
	{ "pipe", read_pipe, 1 },
	{ "tiny-calls", make_tiny_calls, 1 },
	{ "long-calls", make_long_calls, 1 },
	{ "faults", fault, 1 },
	{ "lock", share_a_lock, 2 },
	{ "serial", end_alone, 2 },
	{ "straggler", straggle, 2 },
	{ "even", work_evenly, 2 },
	{ "deadlock", deadlock, 2 },
};

static const struct cause *cause;

static void *run(void *number)
{
	long index = *(long *)number;
	u64 before = index ? 0 : own_delay();

	cause->run(index);
	delay += own_delay() - before;
	return NULL;
}

/* These two are for other processes than the one that is recorded. They end by themselves. */
static int get_in_the_way(const char *how)
{
	alarm(20);
	prctl(PR_SET_NAME, streq(how, "hog") ? argument : "feeder");
	if (printf("ready\n") < 0 || fflush(stdout))
		return 1;
	while (streq(how, "hog"))
		spin(RUN_NS);
	for (int fifo = open(argument, O_WRONLY); write(fifo, "", 1) > 0;)
		usleep(20000);
	return 0;
}

int main(int argc, char **argv)
{
	pthread_t threads[MOST_THREADS];
	long numbers[MOST_THREADS] = { 0, 1, 2, 3 };

	if (argc < 2)
		return 2;
	argument = argv[2];
	sched_getaffinity(0, sizeof(allowed), &allowed);
	pin(0);
	for (cause = causes; cause < causes + COUNT(causes) && !streq(cause->name, argv[1]);)
		cause++;
	if (cause == causes + COUNT(causes))
		return argument ? get_in_the_way(argv[1]) : 2;
	if (cause->run == deadlock)
		ualarm(RUN_NS / 1000, 0);
	pthread_barrier_init(&barrier, NULL, 2);

	u64 cpu = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	long count = cause->threads;

	began = clock_ns(CLOCK_MONOTONIC);
	for (long i = 1; i < count; i++)
		pthread_create(&threads[i], NULL, run, &numbers[i]);
	run(numbers);
	for (long i = 1; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("elapsed %llu cpu %llu delay %llu\n", clock_ns(CLOCK_MONOTONIC) - began,
	       clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu, (u64)delay);
	return 0;
}
