/* Prints the CPU time, in ns, of one mark and of one clock_gettime(): the best of some rounds. */
#include <ptmark.h>
#include <stdio.h>
#include <time.h>

#define ROUNDS 7
#define CALLS 1000000 /* enough for a round to include getting its share of chunks */

static double cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The barriers keep the compiler from testing for a recorder only once. */
static void mark(void)
{
	for (int i = 0; i < CALLS / 2; i++) {
		PTMARK_BEGIN("region");
		__asm__ volatile("" ::: "memory");
		PTMARK_END();
		__asm__ volatile("" ::: "memory");
	}
}

static void read_clock(void)
{
	struct timespec now;

	for (int i = 0; i < CALLS; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

static void measure(void (*calls)(void), double *best)
{
	double start = cpu_time();

	calls();

	double each = (cpu_time() - start) / CALLS;

	if (!*best || each < *best)
		*best = each;
}

int main(void)
{
	double marks = 0, clocks = 0;

	for (int round = 0; round < ROUNDS; round++) {
		measure(mark, &marks);
		measure(read_clock, &clocks);
	}
	printf("%f %f\n", marks, clocks);
	return 0;
}
