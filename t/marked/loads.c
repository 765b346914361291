/*
 * Loads that strain the recorder. Each has a bound in time or in size.
 *
 *	loads threads N		N threads in turn, each with one region
 *	loads processes N	N processes in turn, each with one region
 *	loads jobs N		N jobs, each with a name of its own
 *	loads messages N	N messages, each with a text of its own
 *	loads regions N		N regions, each with a name of its own, in the region "all"
 *	loads ptwrites N	N PTWRITE instructions, whose payloads count from 1
 *	loads storm N		pauses while two threads make system calls, for at most N seconds
 *	loads unheard N		pauses while the recorder is stopped, for at most N seconds
 *	loads setuid N		becomes user N, and makes 20,000 marks
 *	loads stray N		moves to CPU N, and computes there
 *	loads starts N		prints the least CPU time, in ns, of N calls of pthread_create()
 *	loads reload N PLUGIN	has two threads call a plugin that is loaded N times, and prints how
 *				many mappings that has added
 *
 * The first five end by printing the size of the marks' file.
 */
#include <dlfcn.h>
#include <ptmark.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char **arguments;

static uint64_t cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void print_size(void)
{
	char path[4096];
	struct stat st = { 0 };

	snprintf(path, sizeof(path), "%s/marks", getenv("PTMARK_DIR") ?: "");
	stat(path, &st);
	printf("%lld\n", (long long)st.st_size);
}

static void *work(void *unused)
{
	PTMARK_SCOPE("work");
	return unused;
}

/* A resumption is waited for, so the recorder keeps up however busy the machine is. */
static void let_recorder_catch_up(long turn)
{
	if (turn % 64 == 0)
		ptmark_resume();
}

static void threads(long n)
{
	for (long i = 0; i < n; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, work, NULL);
		pthread_join(thread, NULL);
		let_recorder_catch_up(i);
	}
	print_size();
}

static void processes(long n)
{
	for (long i = 0; i < n; i++) {
		if (fork() == 0) {
			work(NULL);
			_exit(EXIT_SUCCESS);
		}
		wait(NULL);
		let_recorder_catch_up(i);
	}
	print_size();
}

static const char *numbered(long number)
{
	static char text[32];

	snprintf(text, sizeof(text), "number %ld", number);
	return text;
}

static void jobs(long n)
{
	for (long i = 1; i <= n; i++) {
		uint64_t begin = ptmark_now();

		ptmark_job(ptmark_track("track"), i, numbered(i), begin, ptmark_now());
		if (i > 1)
			ptmark_job_depends(i, i - 1);
	}
	print_size();
}

static void messages(long n)
{
	for (long i = 1; i <= n; i++)
		PTMARK_INSTANT(numbered(i));
	print_size();
}

static void regions(long n)
{
	PTMARK_SCOPE("all");
	for (long i = 1; i <= n; i++) {
		PTMARK_SCOPE(numbered(i));
	}
	print_size();
}

static void ptwrites(long n)
{
	for (long i = 1; i <= n; i++) {
#ifdef __x86_64__
		__asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0xae, 0xe7" : : "D"(i));
#endif
	}
}

static void *make_calls(void *count)
{
	for (;; ++*(atomic_long *)count)
		sched_yield();
	return NULL;
}

/* Prints how long the pause took, in ns. */
static void storm(long seconds)
{
	static atomic_long calls;
	pthread_t thread;

	alarm(seconds);
	ptmark_resume();
	for (int i = 0; i < 2; i++)
		pthread_create(&thread, NULL, make_calls, &calls);
	while (calls < 10000)
		usleep(1000);

	uint64_t begin = ptmark_now();

	ptmark_pause();
	printf("%llu\n", (unsigned long long)(ptmark_now() - begin));
}

static void wake_recorder(int signal)
{
	kill(getppid(), SIGCONT);
	_exit(128 + signal);
}

static void unheard(long seconds)
{
	signal(SIGALRM, wake_recorder);
	alarm(seconds);
	kill(getppid(), SIGSTOP);
	ptmark_pause();
	work(NULL);
	getpgrp();
	kill(getppid(), SIGCONT);
	ptmark_resume();
}

static void become(long user)
{
	work(NULL);
	if (setuid(user))
		exit(EXIT_FAILURE);
	for (int i = 0; i < 10000; i++)
		work(NULL);
}

static void stray(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		exit(EXIT_FAILURE);
	for (uint64_t end = cpu_time() + 50000000; cpu_time() < end;)
		continue;
}

static void starts(long n)
{
	uint64_t least = UINT64_MAX;

	for (long i = 0; i < n; i++) {
		uint64_t begin = cpu_time();
		pthread_t thread;

		pthread_create(&thread, NULL, work, NULL);

		uint64_t took = cpu_time() - begin;

		least = took < least ? took : least;
		pthread_join(thread, NULL);
	}
	printf("%llu\n", (unsigned long long)least);
}

static int count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	int lines = 0;

	for (int c; maps && (c = getc(maps)) != EOF;)
		lines += c == '\n';
	if (maps)
		fclose(maps);
	return lines;
}

static pthread_barrier_t turn;
static void (*plugin)(void);

static void *call_plugin(void *unused)
{
	for (;;) {
		pthread_barrier_wait(&turn);
		plugin();
		pthread_barrier_wait(&turn);
	}
	return unused;
}

static void reload(long n)
{
	pthread_t thread;
	int before = 0;

	pthread_barrier_init(&turn, NULL, 2);
	pthread_create(&thread, NULL, call_plugin, NULL);
	for (long i = 0; i < n; i++) {
		void *library = dlopen(arguments[3], RTLD_NOW);

		if (!library)
			exit(EXIT_FAILURE);
		plugin = (void (*)(void))dlsym(library, "plugin");
		pthread_barrier_wait(&turn);
		plugin();
		pthread_barrier_wait(&turn);
		dlclose(library);
		work(NULL);
		before = before ?: count_mappings();
	}
	printf("%d\n", count_mappings() - before);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long n);
	} loads[] = {
		{ "threads", threads },	  { "processes", processes }, { "jobs", jobs },
		{ "messages", messages }, { "regions", regions },     { "ptwrites", ptwrites },
		{ "storm", storm },	  { "unheard", unheard },     { "setuid", become },
		{ "stray", stray },	  { "starts", starts },	      { "reload", reload },
	};

	arguments = argv;
	for (size_t i = 0; argc > 2 && i < sizeof(loads) / sizeof(*loads); i++) {
		if (strcmp(argv[1], loads[i].name) == 0) {
			loads[i].run(strtol(argv[2], NULL, 10));
			return EXIT_SUCCESS;
		}
	}
	return EXIT_FAILURE;
}
