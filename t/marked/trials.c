/* Marks in hard places. The first argument names the trial; any failure is status 1. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <ptmark.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define MANY 10000
#define ODD_ERRNO 4321

static char **arguments;
static volatile sig_atomic_t signals;

static void must(int holds)
{
	if (!holds)
		_exit(1);
}

static void repeat(const char *name, int times)
{
	errno = ODD_ERRNO;
	while (times--) {
		PTMARK_SCOPE(name);
	}
	must(errno == ODD_ERRNO);
}

static void nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 300000000 }, NULL);
}

static void calls(void)
{
	PTMARK_BEGIN("sleep");
	nap();
	PTMARK_END();
	for (int i = 0; i < MANY; i++) {
		PTMARK_SCOPE("call");
		getppid();
	}
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set) == 0);
}

static void travel(void)
{
	PTMARK_SCOPE("travel");
	for (char **cpu = arguments + 2; *cpu; cpu++)
		move_to((int)strtol(*cpu, NULL, 10));
}

static void *work(void *name)
{
	repeat(name, 1000);
	return NULL;
}

static void family(void)
{
	pthread_t threads[8];

	PTMARK_BEGIN("parent");
	for (size_t i = 0; i < COUNT(threads); i++)
		pthread_create(&threads[i], NULL, work, "thread");
	if (!fork()) {
		work("child");
		ptmark_add(ptmark_counter("sum", NULL, 0), 5);
		execl(arguments[0], arguments[0], "successor", NULL);
	}
	work("beside");
	for (size_t i = 0; i < COUNT(threads); i++)
		pthread_join(threads[i], NULL);
	wait(NULL);
	PTMARK_END();
}

static void successor(void)
{
	work("successor");
	ptmark_add(ptmark_counter("sum", NULL, 0), 1);
}

static void *use_plugin(void *path)
{
	void *library = dlopen(path, RTLD_NOW);

	must(library != NULL);
	repeat("before", 1);
	((void (*)(void))dlsym(library, "plugin"))();
	dlclose(library);
	repeat("after", 1);
	return NULL;
}

static void unload(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, use_plugin, arguments[2]);
	pthread_join(thread, NULL);
}

static void handle(int number)
{
	(void)number;
	PTMARK_SCOPE("handler");
	signals++;
}

static void storm(void)
{
	int rounds = 0;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handle }, NULL);
	PTMARK_BEGIN("outer");
	ualarm(50, 50);
	for (; signals < 300 && rounds < 10 * MANY; rounds++)
		repeat("inner", 1);
	ualarm(0, 0);
	PTMARK_END();
	printf("%d %d\n", rounds, signals);
}

static void die(void)
{
	work("done");
	PTMARK_BEGIN("fatal");
	if (arguments[3])
		kill(getppid(), SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	work("late");
	raise((int)strtol(arguments[2], NULL, 10));
}

static void limit_files(rlim_t size)
{
	must(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ size, RLIM_INFINITY }) == 0);
}

static void starve(void)
{
	repeat("lean", MANY);
	ptmark_add(ptmark_counter("sum", NULL, 0), 1);
}

static void recover(void)
{
	nap();
	repeat("plenty", 10);
	ptmark_add(ptmark_counter("sum", NULL, 0), 1);
}

/* Only a recorder that has begun lets the file grow. */
static void early(void)
{
	struct stat before, now;

	ptmark_name("waiting");
	starve();
	must(stat(arguments[2], &before) == 0);
	do {
		repeat("waiting", 1);
		nap();
		must(stat(arguments[2], &now) == 0);
	} while (now.st_size == before.st_size);
	recover();
}

/* What follows the pause takes several chunks. */
static void paused(void)
{
	ptmark_id sum = ptmark_counter("sum", NULL, 0);

	ptmark_set(sum, 1);
	ptmark_pause();
	starve();
	ptmark_resume();
	ptmark_add(sum, 1);
	ptmark_set(sum, 5);
	PTMARK_BEGIN("outer");
	repeat("plenty", MANY);
	PTMARK_END();
	ptmark_add(sum, 1);
	ptmark_finish();
	repeat("lean", 1);
}

static void limited(void)
{
	ptmark_name("lean");
	limit_files(strtol(arguments[2], NULL, 10));
	starve();
	if (arguments[3])
		return;
	limit_files(RLIM_INFINITY);
	recover();
}

static void full(void)
{
	int ballast = open(arguments[2], O_CREAT | O_WRONLY, 0600);

	repeat("lean", 1);
	for (off_t size = 1 << 20, at = 0; size >= 4096;)
		if (fallocate(ballast, 0, at, size) == 0)
			at += size;
		else
			size /= 2;
	starve();
	must(ftruncate(ballast, 0) == 0);
	recover();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} trials[] = {
		{ "calls", calls },   { "travel", travel },
		{ "family", family }, { "successor", successor },
		{ "unload", unload }, { "storm", storm },
		{ "die", die },	      { "limited", limited },
		{ "full", full },     { "early", early },
		{ "paused", paused },
	};

	arguments = argv;
	for (size_t i = 0; argc > 1 && i < COUNT(trials); i++) {
		if (strcmp(argv[1], trials[i].name) == 0) {
			trials[i].run();
			return 0;
		}
	}
	return 2;
}
