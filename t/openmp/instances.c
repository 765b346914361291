/*
 * Runs the tasks or regions that its argument names, for the summary to count. A comment after a
 * pragma is the name by which tests know its line.
 */
#include <string.h>
#include <unistd.h>

#define NAP_US 1000
#define NAPPERS 10
#define CROWD 2000 /* more than libomp queues, so that some pieces run at once */
#define DEPTH 8
#define STEPS 20

static _Atomic int sum;

static void naps(void)
{
#pragma omp parallel
#pragma omp single
	for (int i = 0; i < NAPPERS; i++) {
#pragma omp task untied
		{
			usleep(NAP_US);
#pragma omp taskyield
			usleep(NAP_US);
#pragma omp taskyield
			sum++;
		}
	}
}

static void crowd(void)
{
#pragma omp parallel
#pragma omp single
	for (int i = 0; i < CROWD; i++) {
#pragma omp task untied
		{
			sum++;
#pragma omp task
			sum++;
			sum++;
		}
	}
}

static void branch(int depth)
{
	for (int i = 0; depth && i < 2; i++) {
#pragma omp task untied
		{
			branch(depth - 1);
#pragma omp taskwait
		}
	}
}

static void tree(void)
{
#pragma omp parallel
#pragma omp single
	branch(DEPTH);
}

static __attribute__((noinline)) void step(int number)
{
#pragma omp parallel /* often */
	sum++;
	if (number % 10 == 0) {
#pragma omp parallel /* seldom */
		usleep(10 * NAP_US);
	}
	sum++;
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	if (strcmp(name, "naps") == 0)
		naps();
	if (strcmp(name, "crowd") == 0)
		crowd();
	if (strcmp(name, "tree") == 0)
		tree();
	for (int i = 0; strcmp(name, "steps") == 0 && i < STEPS; i++)
		step(i);
	return 0;
}
