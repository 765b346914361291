/* Programs whose call stacks are known. The first argument names one. */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")
#define WORKERS 3

static pthread_mutex_t hot = PTHREAD_MUTEX_INITIALIZER;

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static APART void spin(long long ms)
{
	for (long long end = now(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;
	     now(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

static APART long long update_table(void)
{
	long long begin = now(CLOCK_MONOTONIC);

	pthread_mutex_lock(&hot); /* waits here */

	long long waited = now(CLOCK_MONOTONIC) - begin;

	spin(4);
	pthread_mutex_unlock(&hot); /* wakes here */
	return waited;
}

static void *work(void *waited)
{
	for (int i = 0; i < 30; i++) {
		*(long long *)waited += update_table();
		usleep(200);
	}
	return NULL;
}

static APART void locks(void)
{
	pthread_t threads[WORKERS];
	long long waited[WORKERS] = { 0 }, all = 0;

	for (int i = 0; i < WORKERS; i++)
		pthread_create(&threads[i], NULL, work, &waited[i]);
	for (int i = 0; i < WORKERS; i++) {
		pthread_join(threads[i], NULL);
		all += waited[i];
	}
	printf("%lld\n", all);
}

static APART void nap(void)
{
	poll(NULL, 0, 20);
	NO_TAIL_CALL();
}

// NOLINTNEXTLINE(misc-no-recursion): it makes a deep stack
static APART void descend(int depth)
{
	volatile char room[1000];

	room[0] = 0;
	if (depth)
		descend(depth - 1);
	else
		nap();
	room[0]++;
}

static void handle(int signal)
{
	(void)signal;
	nap();
	NO_TAIL_CALL();
}

static APART void interrupted(void)
{
	signal(SIGUSR1, handle);
	raise(SIGUSR1);
	NO_TAIL_CALL();
}

/* The frame of a function that aligns its stack is found by an expression. */
static APART void aligned(int size)
{
	volatile char fixed[64] __attribute__((aligned(64)));
	volatile char *varying = __builtin_alloca(size);

	fixed[0] = varying[0] = 0;
	nap();
	fixed[0]++;
}

static APART void keeps_secret(void)
{
	volatile char secret[64];

	for (size_t i = 0; i < sizeof(secret); i++)
		secret[i] = (char)('A' + i % 8 * 3);
	nap();
	secret[0]++;
}

#ifdef __x86_64__
/* Neither has call frame information, and only the second has a frame pointer. */
void bare(void (*function)(void)), framed(void (*function)(void));
__asm__(".pushsection .text\n"
	".type bare, @function\nbare: sub $24, %rsp; call *%rdi; add $24, %rsp; ret\n"
	".size bare, . - bare\n"
	".type framed, @function\nframed: push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret\n"
	".size framed, . - framed\n.popsection");
#else
#define bare(function) (void)0
#define framed(function) (void)0
#endif

int main(int argc, char **argv)
{
	if (strcmp(argv[argc - 1], "locks") == 0) {
		locks();
		return 0;
	}
	spin(300);
	descend(40);
	interrupted();
	aligned(argc * 100);
	keeps_secret();
	bare(nap);
	framed(nap);
	return 0;
}
