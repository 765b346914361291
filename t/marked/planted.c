/*
 * A thousand short iterations, of which one is slow for the reason that the argument names. It
 *prints what it measured itself, as names and numbers. Times are in ns, by CLOCK_MONOTONIC_RAW.
 *
 *	before, after	the slow iteration began between these times
 *	least, most	the bounds on the size of the cause; they differ by what the machine added
 *	planted		the time that the cause took for certain
 *	disturbed	the rest of the slow iteration, or the longest other iteration if that is
 *more
 */
#include <fcntl.h>
#include <poll.h>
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

struct size {
	long long least, most, planted_ns;
};

static long long read_clock(clockid_t clock)
{
	struct timespec t;

	clock_gettime(clock, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static long long now(void)
{
	return read_clock(CLOCK_MONOTONIC_RAW);
}

static long long cpu_time(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static inline __attribute__((always_inline)) void spin(long long ns)
{
	for (long long end = now() + ns; now() < end;)
		for (volatile int i = 0; i < 2000; i++)
			;
}

static struct size nap(void)
{
	long long began = now();

	nanosleep(&(struct timespec){ .tv_nsec = PLANTED_NS }, NULL);
	return (struct size){ PLANTED_NS, now() - began, PLANTED_NS };
}

/* A recording counts as running the time that a hypervisor takes, and the thread's clock does not.
 */
static struct size running_since(long long began, long long cpu_began)
{
	long long used = cpu_time() - cpu_began;

	return (struct size){ used, now() - began, used };
}

static __attribute__((noinline)) struct size extra_work(void)
{
	long long began = now(), cpu_began = cpu_time();

	while (cpu_time() - cpu_began < PLANTED_NS)
		spin(PLANTED_NS / 100);
	return running_since(began, cpu_began);
}

static char buffer[16 << 20];

static struct size read_noise(void)
{
	long long began = now(), cpu_began = cpu_time();
	int file = open("/dev/urandom", O_RDONLY);

	while (cpu_time() - cpu_began < PLANTED_NS)
		if (read(file, buffer, sizeof(buffer)) < 0)
			exit(1);
	close(file);
	return running_since(began, cpu_began);
}

static long long faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

static struct size touch_pages(void)
{
	long long before = faults(), cpu_began = cpu_time(), page = sysconf(_SC_PAGESIZE);
	volatile char *pages = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < PAGES; i++)
		pages[i * page] = 1;

	long long count = faults() - before;

	return (struct size){ count, count, cpu_time() - cpu_began };
}

static const char *hog_fifo;

/* The hog is no child of this program. It takes the CPU for as long as it has the FIFO open. */
static struct size be_preempted(void)
{
	long long began = now(), cpu_began = cpu_time();
	struct pollfd fifo = { .fd = open(hog_fifo, O_WRONLY) };

	while (fifo.fd >= 0 && poll(&fifo, 1, 0) == 0)
		spin(USUAL_NS);
	return (struct size){ PLANTED_NS, now() - began - (cpu_time() - cpu_began), PLANTED_NS };
}

static int hog(void)
{
	prctl(PR_SET_NAME, "hog");

	int fifo = open(hog_fifo, O_RDONLY);

	extra_work();
	return close(fifo) != 0;
}

static void iterate(struct size (*plant)(void))
{
	long long before = 0, after = 0, disturbed = 0;
	struct size size = { 0 };

	for (int i = 0; i < ITERATIONS; i++) {
		long long began = now();

		PTMARK_BEGIN("iteration");
		if (i == SLOW_ONE) {
			before = began;
			after = now();
			size = plant();
		}
		spin(USUAL_NS);
		PTMARK_END();

		long long unplanned = now() - began - (i == SLOW_ONE ? size.planted_ns : 0);

		if (unplanned > disturbed)
			disturbed = unplanned;
	}
	printf("before %lld after %lld least %lld most %lld planted %lld disturbed %lld\n", before,
	       after, size.least, size.most, size.planted_ns, disturbed);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		struct size (*plant)(void);
	} causes[] = {
		{ "sleep", nap },	   { "work", extra_work },	  { "syscall", read_noise },
		{ "faults", touch_pages }, { "preempted", be_preempted }, { NULL }
	};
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
	iterate(causes[cause].plant);
	return 0;
}
