/* Linked into a program, catches each of libptmark's PTWRITEs, and prints them at the end. */
#ifdef __x86_64__
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "../tools/trap.h"

#define WORDS 65536

static struct word {
	int cpu;
	struct timespec time;
	unsigned long long ip, payload;
} words[WORDS];
static _Atomic unsigned count;

static void note(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	struct word *word = &words[count++ % WORDS];

	(void)signal, (void)info;
	do {
		word->cpu = sched_getcpu();
		clock_gettime(CLOCK_MONOTONIC_RAW, &word->time);
	} while (word->cpu != sched_getcpu());
	word->ip = registers[REG_RIP];
	word->payload = registers[REG_RDI];
	registers[REG_RIP] += PTWRITE_SIZE;
}

__attribute__((constructor)) static void start(void)
{
	trap_ptwrites();
	sigaction(SIGILL, &(struct sigaction){ .sa_sigaction = note, .sa_flags = SA_SIGINFO },
		  NULL);
}

__attribute__((destructor)) static void finish(void)
{
	for (const struct word *word = words; word < words + count % WORDS; word++)
		printf("%d %ld%09ld %llu %llu\n", word->cpu, word->time.tv_sec, word->time.tv_nsec,
		       word->ip, word->payload);
}
#endif
