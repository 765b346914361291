/*
 * As a library, it runs OpenMP code in its constructor, where dlopen() holds the loader's lock. As
 * a program, built with LOADER, it loads the library that its argument names.
 */
#ifdef LOADER
#include <dlfcn.h>
#include <unistd.h>

#define DEADLOCK_S 20

int main(int argc, char **argv)
{
	alarm(DEADLOCK_S);
	return argc != 2 || !dlopen(argv[1], RTLD_NOW);
}
#else
#include <omp.h>

static _Atomic int sum;

__attribute__((constructor)) static void start(void)
{
	omp_lock_t lock;

	omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
	if (omp_get_thread_num()) {
		if (omp_test_lock(&lock))
			omp_unset_lock(&lock);
#pragma omp critical
		sum++;
#pragma omp taskloop num_tasks(2)
		for (int i = 0; i < 2; i++)
			sum++;
	}
	omp_destroy_lock(&lock);
}
#endif
