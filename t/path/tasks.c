/* OpenMP's ways to wait, by the argument. In most, the planted cause is on another thread. */
#include <omp.h>
#include <string.h>

#include "work.h"

#define APART static __attribute__((noinline))
#define PATIENCE_S 1.0

static volatile int n_begun;
static int a, b, c;

/*
 * The creator stays busy until another thread has taken the task that has the cause. OpenMP does
 * not promise that one will, and libomp may leave a passive thread asleep. Then the creator takes
 * the task.
 */
static void hand_over(void)
{
	static int n_awaited;
	double end = omp_get_wtime() + PATIENCE_S;

	for (n_awaited++; n_begun < n_awaited && omp_get_wtime() < end;)
		;
}

static void cause(void)
{
	n_begun++;
	plant();
}

APART void first(void)
{
#pragma omp task depend(out : a)
	cause();
}

APART void busy(void)
{
#pragma omp task
	work(PLANTED_NS / 5);
}

APART void dependences(void)
{
	first();
	hand_over();
#pragma omp task depend(in : a) depend(out : b)
	work(MS);
#pragma omp task depend(in : b) depend(out : c)
	work(MS);
#pragma omp task depend(in : c)
	work(MS);
	busy();
#pragma omp taskwait
}

APART void descendants(void)
{
#pragma omp taskgroup
	{
#pragma omp task
		first();
		hand_over();
		busy();
	}
}

APART void locks(void)
{
	if (omp_get_thread_num() == 1) {
#pragma omp critical
		cause();
	} else if (omp_get_thread_num() == 0) {
		hand_over();
#pragma omp critical
		work(MS);
	}
}

APART void take_turn(const char *way, int round)
{
	for (int step = 0; strcmp(way, "uneven") == 0 && step < UNEVEN_STEPS / ROUNDS; step++) {
		work_unevenly(omp_get_thread_num());
#pragma omp barrier
	}
	if (strcmp(way, "locks") == 0)
		locks();
	if (strcmp(way, "barriers") == 0 && omp_get_thread_num() == round % 2)
		plant();
	if (strcmp(way, "dependences") == 0 && omp_get_thread_num() == 0)
		dependences();
	if (strcmp(way, "descendants") == 0 && omp_get_thread_num() == 0)
		descendants();
}

int main(int argc, char **argv)
{
#pragma omp parallel num_threads(2)
	for (int round = 0; round < ROUNDS; round++) {
		take_turn(argv[argc - 1], round);
#pragma omp barrier
	}
	work(10 * MS);
	return 0;
}
