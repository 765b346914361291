/*
 * Numbered iterations, each a region around a few system calls, that steer their recording.
 *
 *	steered only N	records iteration N alone, of 2 N
 *	steered skip N	records all but those from N to 2 N, of 3 N
 *	steered storm S	runs for S seconds, triggers the flight recorder, and runs on for a while
 */
#include <ptmark.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void iterate(long number)
{
	PTMARK_BEGIN("iteration");
	ptmark_set(ptmark_counter("number", NULL, 0), (double)number);
	ptmark_add(ptmark_counter("sum", NULL, 0), 1);
	for (int i = 0; i < 3; i++)
		syscall(SYS_getppid);
	PTMARK_END();
}

static void storm(long seconds)
{
	uint64_t end = ptmark_now() + seconds * 1000000000ULL;
	long number = 0;

	while (ptmark_now() < end)
		iterate(++number);
	printf("%ld\n", number);
	PTMARK_INSTANT("trigger");
	ptmark_finish();
	for (long i = 0; i < 100000; i++)
		iterate(++number);
}

int main(int argc, char **argv)
{
	long n = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	int only = n && strcmp(argv[1], "only") == 0;

	PTMARK_SCOPE("main");
	if (n && strcmp(argv[1], "storm") == 0) {
		storm(n);
		return 0;
	}
	for (long number = 1; number <= (only ? 2 : 3) * n; number++) {
		if (number == (only ? n : 2 * n + 1))
			ptmark_resume();
		iterate(number);
		if (number == n)
			ptmark_pause();
	}
	return 0;
}
