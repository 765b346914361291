/* Regions whose faults and CPU time are known. The argument names a scene. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <ptmark.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000L
#define DESCRIPTORS 2048

static long cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static void touch(long pages)
{
	long page = sysconf(_SC_PAGESIZE);
	volatile char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
	for (long i = 0; i < pages; i++)
		memory[i * page] = 1;
	munmap((void *)memory, pages * page);
}

static void *touch_in_region(void *name)
{
	PTMARK_SCOPE(name);
	touch(strtol(name, NULL, 10));
	return NULL;
}

/* Each region is named for the pages that it touches itself. */
static void faults(void)
{
	ptmark_id phase = ptmark_channel(NULL, "phase");
	pthread_t thread;

	pthread_create(&thread, NULL, touch_in_region, "3000");
	PTMARK_BEGIN("2000");
	touch(1500);
	touch_in_region("1000");
	touch(500);
	PTMARK_END();
	touch(700);
	ptmark_channel_begin(phase, "600");
	touch(600);
	ptmark_channel_end(phase);
	pthread_join(thread, NULL);
	if (fork() == 0)
		_exit(!!touch_in_region("4000"));
	wait(NULL);
}

static void tasks(void)
{
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
#pragma omp single
	for (long pages = 1000; pages <= 4000; pages += 1000) {
#pragma omp task
		touch(pages);
	}
#endif
}

static inline __attribute__((always_inline)) void spin(long ns)
{
	for (long end = cpu_time() + ns; cpu_time() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

static __attribute__((noinline)) void most(void)
{
	spin(80 * MS);
}

static __attribute__((noinline)) void rest(void)
{
	spin(20 * MS);
}

static void profile(void)
{
	rest();
	PTMARK_BEGIN("work");
	for (int i = 0; i < 5; i++) {
		most();
		rest();
	}
	PTMARK_END();
	PTMARK_BEGIN("sleep");
	usleep(100000);
	PTMARK_END();
}

static void print_descriptors(const char *when)
{
	int open = 0, inherited = 0, lowest = dup(0);

	close(lowest);
	for (int fd = lowest; fd < DESCRIPTORS; fd++) {
		open += fcntl(fd, F_GETFD) >= 0;
		inherited += fcntl(fd, F_GETFD) == 0;
	}
	printf("%s: lowest %d, above it %d, inherited %d\n", when, lowest, open, inherited);
	fflush(stdout);
}

static void descriptors(void)
{
	closefrom(3);
	touch_in_region("1");
	print_descriptors("first");
	for (int i = 0; i < 20; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, touch_in_region, "1");
		pthread_join(thread, NULL);
	}
	print_descriptors("threads");
	if (fork() == 0) {
		print_descriptors("child");
		_exit(0);
	}
	wait(NULL);
}

/* Puts a pipe where the counters were. */
static void reuse(void)
{
	char text[8] = "";
	int ends[2];

	touch_in_region("1");
	if (pipe2(ends, O_NONBLOCK) || write(ends[1], "mine", 4) != 4)
		exit(1);
	for (int fd = ends[1] + 1; fd < DESCRIPTORS; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			dup2(ends[0], fd);
	errno = EDOM;
	ptmark_begin("after");
	ptmark_end();
	printf("errno %s, ", errno == EDOM ? "kept" : "changed");
	printf("read %s\n", read(ends[0], text, 4) > 0 ? text : "nothing");
}

static void interrupt(int signal)
{
	PTMARK_SCOPE("handler");
	(void)signal;
}

static void signals(void)
{
	struct itimerval often = { { 0, 200 }, { 0, 200 } };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	for (int i = 0; i < 4000; i++)
		touch_in_region("5");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { { "faults", faults }, { "profile", profile }, { "descriptors", descriptors },
		       { "reuse", reuse },   { "signals", signals }, { "tasks", tasks } };

	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(*scenes); i++)
		if (strcmp(argv[1], scenes[i].name) == 0)
			scenes[i].play();
	return 0;
}
