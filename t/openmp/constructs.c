/*
 * Runs the OpenMP constructs that its argument names. A comment after a pragma is the name by which
 * tests know its line. Threads wait for each other's flags, so that load changes no order.
 */
#include <omp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAP_US 20000
#define CHAIN 20
#define DEPTH 40

static _Atomic int flag, sum;

static void await(int value)
{
	while (flag < value)
		usleep(100);
}

static void branch(int depth)
{
	if (!depth)
		return;
#pragma omp task /* left */
	branch(depth - 1);
#pragma omp task /* right */
	branch(depth - 1);
#pragma omp taskwait
}

static void tree(void)
{
#pragma omp parallel num_threads(2) /* tree */
#pragma omp single
	branch(5);
}

/* With no worker to take it, the outer task runs within the region's last barrier. */
static void kinds(void)
{
#pragma omp parallel num_threads(2) /* kinds */
	if (omp_get_thread_num()) {
		await(1);
	} else {
#pragma omp task /* outer */
		{
#pragma omp task if (0) /* undeferred */
			sum++;
#pragma omp taskloop num_tasks(3) /* loop */
			for (int i = 0; i < 3; i++)
				sum++;
#pragma omp task untied /* untied */
			{
				sum++;
#pragma omp taskyield
				sum++;
			}
#pragma omp taskwait
			flag = 1;
		}
	}
}

static void chain(void)
{
	__attribute__((unused)) static int a, b;

#pragma omp parallel num_threads(2)
#pragma omp single
	{
#pragma omp task depend(out : a, b) /* head */
		await(1);
		for (int i = 0; i < CHAIN; i++) {
#pragma omp task depend(in : a, b) /* reader */
			sum++;
#pragma omp task depend(inout : a) /* writer */
			sum++;
		}
		flag = 1;
	}
}

/* Waits for a child by a dependence, in each of the two ways by turns. The child does the same. */
static void descend(int depth)
{
	__attribute__((unused)) int result;

	if (!depth)
		return;
#pragma omp task depend(out : result) /* child */
	descend(depth - 1);
	if (depth % 2) {
#pragma omp taskwait depend(in : result)
	} else {
#pragma omp task if (0) depend(in : result) /* heir */
		sum++;
	}
}

/* The other thread takes no task, so each child runs within the wait for it. */
static void descend_on(int thread, int depth)
{
	flag = 0;
#pragma omp parallel num_threads(2) /* descent */
	if (omp_get_thread_num() == thread) {
		descend(depth);
		flag = 1;
	} else {
		await(1);
	}
}

static void deep(void)
{
	descend_on(0, DEPTH);
}

/* The worker waits for a dependence after it has been through a region's last barrier. */
static void again(void)
{
	descend_on(1, 1);
	descend_on(1, 1);
}

/* The worker waits for a dependence within the last barrier. */
static void late(void)
{
#pragma omp parallel num_threads(2) /* late */
	if (omp_get_thread_num() == 0) {
#pragma omp task /* stolen */
		{
			descend(1);
			flag = 1;
		}
		await(1);
	}
}

/* The worker ends the task that an outer wait is for, and only then does an inner wait begin. */
static void crossed(void)
{
	__attribute__((unused)) static int a;

#pragma omp parallel num_threads(2)
	if (omp_get_thread_num() == 0) {
#pragma omp task depend(out : a) /* far */
		{
			flag = 1;
			await(2);
		}
#pragma omp task depend(in : a)
		{
			flag = 3;
			await(4);
		}
		await(1);
#pragma omp task
		{
			flag = 2;
			await(3);
			descend(1);
			flag = 4;
		}
#pragma omp taskwait depend(in : a)
	}
}

static void waits(void)
{
	omp_lock_t lock;

	omp_init_lock(&lock);
#pragma omp parallel num_threads(2) /* first */
	{
		if (omp_get_thread_num() == 0)
			omp_set_lock(&lock);
#pragma omp barrier
		if (omp_get_thread_num() == 0) {
			await(1);
			usleep(NAP_US);
		} else {
			sum += omp_test_lock(&lock);
			getppid();
			flag = 1;
			omp_set_lock(&lock);
		}
		omp_unset_lock(&lock);
#pragma omp critical
		sum++;
	}
	getppid();
	usleep(NAP_US);
#pragma omp parallel num_threads(2) /* second */
	sum++;
}

static void nested(void)
{
	omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) /* nest */
	for (int i = 0; i < 10; i++) {
#pragma omp parallel num_threads(2) /* inner */
		sum++;
	}
}

static void cancelled(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskgroup
	for (int i = 0; i < CHAIN; i++) {
#pragma omp task depend(inout : sum)
		{
#pragma omp cancel taskgroup
		}
	}
}

static void forked(void)
{
	tree();
	if (!fork()) {
		tree();
		_exit(0);
	}
	wait(NULL);
}

static void many(void)
{
	for (int i = 0; i < 8; i++)
		tree();
}

static void killer(void)
{
	tree();
	kill(getppid(), SIGKILL);
}

/* The first region ends while pt-record is paused. */
static void paused(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
	{
		kill(getppid(), SIGUSR1);
		usleep(10 * NAP_US);
	}
	kill(getppid(), SIGUSR2);
	usleep(10 * NAP_US);
	tree();
}

static void cpus(void)
{
#pragma omp parallel for ordered schedule(static, 1)
	for (int i = 0; i < omp_get_num_threads(); i++) {
		cpu_set_t set;

		sched_getaffinity(0, sizeof(set), &set);
#pragma omp ordered
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &set))
				printf("%d:%d ", i, cpu);
	}
	printf("%s %s\n", getenv("OMP_PROC_BIND") ?: "-", getenv("OMP_PLACES") ?: "-");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { { "tree", tree },	    { "kinds", kinds },	  { "chain", chain },
		      { "waits", waits },   { "nested", nested }, { "cancelled", cancelled },
		      { "forked", forked }, { "many", many },	  { "killer", killer },
		      { "cpus", cpus },	    { "paused", paused }, { "deep", deep },
		      { "again", again },   { "late", late },	  { "crossed", crossed } };

	for (int arg = 1; arg < argc; arg++)
		for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
			if (strcmp(argv[arg], cases[i].name) == 0)
				cases[i].run();
	return 0;
}
