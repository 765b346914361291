/*
 * A thousand short iterations, of which one is slow for the reason that the argument names. Prints
 * when that one began by CLOCK_MONOTONIC_RAW, and the size of the cause as the kernel counts it.
 */
#include <fcntl.h>
#include <ptmark.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define ITERATIONS 1000
#define SLOW_ONE 700
#define USUAL_NS 20000
#define PLANTED_NS 150000000
#define PAGES 30000

static long long now(clockid_t clock)
{
	struct timespec t;

	clock_gettime(clock, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(long long ns)
{
	for (long long end = now(CLOCK_MONOTONIC) + ns; now(CLOCK_MONOTONIC) < end;)
		for (volatile int i = 0; i < 2000; i++)
			;
}

static long long nap(void)
{
	long long before = now(CLOCK_MONOTONIC_RAW);

	nanosleep(&(struct timespec){ .tv_nsec = PLANTED_NS }, NULL);
	return now(CLOCK_MONOTONIC_RAW) - before;
}

static __attribute__((noinline)) long long extra_work(void)
{
	long long before = now(CLOCK_THREAD_CPUTIME_ID);

	while (now(CLOCK_THREAD_CPUTIME_ID) - before < PLANTED_NS)
		spin(PLANTED_NS / 100);
	return now(CLOCK_THREAD_CPUTIME_ID) - before;
}

static char buffer[16 << 20];

static long long read_noise(void)
{
	long long before = now(CLOCK_THREAD_CPUTIME_ID);
	int file = open("/dev/urandom", O_RDONLY);

	while (now(CLOCK_THREAD_CPUTIME_ID) - before < PLANTED_NS)
		if (read(file, buffer, sizeof(buffer)) < 0)
			exit(1);
	close(file);
	return now(CLOCK_THREAD_CPUTIME_ID) - before;
}

static long long faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

static long long touch_pages(void)
{
	long long before = faults(), page = sysconf(_SC_PAGESIZE);
	volatile char *pages = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < PAGES; i++)
		pages[i * page] = 1;
	return faults() - before;
}

static const char *hog_fifo;

/* The hog is no child of ours. It shares our CPU once told to, and we spin on. */
static long long be_ousted(void)
{
	long long before = now(CLOCK_MONOTONIC_RAW) - now(CLOCK_THREAD_CPUTIME_ID), off = 0;

	close(open(hog_fifo, O_WRONLY));
	for (int tries = 0; off < PLANTED_NS && tries < 1000; tries++) {
		spin(PLANTED_NS / 100);
		off = now(CLOCK_MONOTONIC_RAW) - now(CLOCK_THREAD_CPUTIME_ID) - before;
	}
	return off;
}

static int hog(void)
{
	prctl(PR_SET_NAME, "hog");
	close(open(hog_fifo, O_RDONLY));
	spin(PLANTED_NS * 1.1);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		long long (*plant)(void);
	} causes[] = { { "sleep", nap },	  { "work", extra_work },
		       { "syscall", read_noise }, { "faults", touch_pages },
		       { "ousted", be_ousted },	  { NULL } };
	long long began = 0, size = 0;
	int cause = 0;

	if (argc != 3)
		return 2;
	hog_fifo = argv[2];
	/* Where that is allowed, the machine's other work gives way. */
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ strcmp(argv[1], "hog") ? 1 : 2 });
	while (causes[cause].name && strcmp(causes[cause].name, argv[1]) != 0)
		cause++;
	if (!causes[cause].name)
		return hog();
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	memset(buffer, 1, sizeof(buffer));
	for (int i = 0; i < ITERATIONS; i++) {
		if (i == SLOW_ONE)
			began = now(CLOCK_MONOTONIC_RAW);
		PTMARK_BEGIN("iteration");
		spin(USUAL_NS);
		if (i == SLOW_ONE)
			size = causes[cause].plant();
		PTMARK_END();
	}
	printf("%lld %lld\n", began, size);
	return 0;
}
