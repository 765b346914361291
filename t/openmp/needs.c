/*
 * Uses the feature that a macro names, and prints the result, which is COUNT. It is a program that
 * then runs the plugins that its arguments name, or a library if LIBRARY names its function. Either
 * ends by calling the function that CALLS names.
 */
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>

#define COUNT 8

#if defined(ALLOCATOR)
static int feature(void)
{
	int *number = omp_alloc(sizeof(*number), omp_default_mem_alloc), result;

	*number = COUNT;
	result = *number;
	omp_free(number, omp_default_mem_alloc);
	return result;
}
#elif defined(DETACH)
static int feature(void)
{
	omp_event_handle_t event;
	int result = 0;

#pragma omp parallel num_threads(2)
#pragma omp single
	{
#pragma omp task detach(event)
		result = COUNT;
		omp_fulfill_event(event);
	}
	return result;
}
#elif defined(TARGET)
static int feature(void)
{
	int result = 0;

#pragma omp target map(from : result)
	result = COUNT;
	return result;
}
#elif defined(SCAN)
static int feature(void)
{
	int sum = 0, sums[COUNT];

#pragma omp parallel for reduction(inscan, + : sum) num_threads(2)
	for (int i = 0; i < COUNT; i++) {
		sum++;
#pragma omp scan inclusive(sum)
		sums[i] = sum;
	}
	return sums[COUNT - 1];
}
#elif defined(TEAMS)
static int feature(void)
{
	int threads = 0;

#pragma omp teams num_teams(2) thread_limit(COUNT / 2) reduction(+ : threads)
#pragma omp parallel num_threads(COUNT / 2) reduction(+ : threads)
	threads++;
	return threads;
}
#elif defined(COPY)
static volatile int length = COUNT;

/* The task must see the array's values, and must not change them. */
static int feature(void)
{
	int ones[length], seen = 0, left = 0;

	for (int i = 0; i < length; i++)
		ones[i] = 1;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task if (0) firstprivate(ones) /* copying */
	for (int i = 0; i < length; i++) {
		seen += ones[i];
		ones[i] = 0;
	}
	for (int i = 0; i < length; i++)
		left += ones[i];
	return seen == left ? seen : -1;
}
#elif defined(SERIAL)
static int feature(void)
{
	return COUNT;
}
#else
static int feature(void)
{
	int threads = 0;

#pragma omp parallel num_threads(COUNT) reduction(+ : threads)
	threads++;
	return threads;
}
#endif

#ifdef CALLS
int CALLS(void);
#else
#define CALLS() 0
#endif

#ifdef LIBRARY
int LIBRARY(void);

int LIBRARY(void)
{
	return printf("%d\n", feature()) < 0 || CALLS();
}

#ifdef AT_EXIT
__attribute__((destructor)) static void finish(void)
{
	LIBRARY();
}
#endif
#else
int main(int argc, char **argv)
{
	printf("%d\n", feature());
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		int (*function)(void) = library ? (int (*)(void))dlsym(library, "plugin") : NULL;

		if (!function || function())
			return 1;
	}
	return CALLS();
}
#endif
