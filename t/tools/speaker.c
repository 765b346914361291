/*
 * A program that makes every kind of mark, the same ones in each run, and then prints what it did:
 *
 *	word WORKER PID TID CPU NS ADDRESS PAYLOAD	a PTWRITE that was caught
 *	did WORKER PID TID CPU NS EVENT TEXT		a finished mark, as pt-report --text has it
 *
 * Times are CLOCK_MONOTONIC_RAW. `speaker COUNT` prints instead what one mark costs, in ns.
 * With PTPRV_PAUSE set, the first worker pauses the recording for a third of its steps.
 */
#include <pthread.h>
#include <ptmark.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/formats/marks.h"
#include "t/tools/trap.h"

#define STEPS 150
#define DEPTH_MAX 4
#define FIBERS 3
#define LINES 8192

enum worker {
	FIRST,
	SECOND,
	WITH_FIBERS,
	CHILD
};
enum upset {
	CALM,
	BY_SIGNAL,
	BY_MIGRATION,
	UPSETS
};

/* In memory, since a system call for each line would tell the reader who runs where. */
static struct {
	unsigned count;
	char lines[LINES][128];
} * journal;

static __thread struct {
	enum worker worker;
	pid_t pid, tid;
	unsigned seed, fiber, depths[1 + FIBERS][2];
	volatile enum upset upset; /* to come after the next word */
} self;

static ptmark_id phase, level, stock;
static cpu_set_t allowed;
static bool trapping, pausing;

static uint64_t now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC_RAW, &t);
	return t.tv_sec * 1000000000ULL + t.tv_nsec;
}

__attribute__((format(printf, 2, 3))) static void note(const char *kind, const char *format, ...)
{
	char *line = journal->lines[__atomic_fetch_add(&journal->count, 1, __ATOMIC_RELAXED)];
	unsigned long long time;
	va_list values;
	int cpu;

	do {
		cpu = sched_getcpu();
		time = now();
	} while (cpu != sched_getcpu());

	int length = sprintf(line, "%s %u %d %d %d %llu ", kind, self.worker, self.pid, self.tid,
			     cpu, time);

	va_start(values, format);
	vsnprintf(line + length, sizeof(*journal->lines) - length, format, values);
	va_end(values);
}

static void migrate(void)
{
	cpu_set_t others = allowed;

	CPU_CLR(sched_getcpu(), &others);
	sched_setaffinity(0, sizeof(others), &others);
}

static void be_upset(void)
{
	enum upset upset = self.upset;

	self.upset = CALM;
	if (upset == BY_SIGNAL)
		raise(SIGUSR1);
	else if (upset == BY_MIGRATION)
		migrate();
}

#ifdef __x86_64__
static void catch_ptwrite(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	(void)signal, (void)info;
	note("word", "%llu %llu", registers[REG_RIP], registers[REG_RDI]);
	registers[REG_RIP] += PTWRITE_SIZE;
	be_upset();
}

static void write_raw(uint64_t payload)
{
	if (trapping) /* as long as a PTWRITE */
		__asm__ volatile("ud2; nop; nop; nop" : : "D"(payload) : "memory");
	else
		__asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0xae, 0xe7" : : "D"(payload) : "memory");
	note("did", "ptwrite %llu", (unsigned long long)payload);
}
#else
#define catch_ptwrite NULL
#define write_raw(payload) (void)(payload)
#endif

static void set_level(int amount)
{
	ptmark_set(level, amount);
	note("did", "mark:set level %d", amount);
}

static void begin(bool in_channel, const char *name)
{
	ptmark_channel_begin(in_channel ? phase : 0, name);
	note("did", "mark:begin %s%s", in_channel ? "[phase] " : "", name);
}

static void end(bool in_channel)
{
	ptmark_channel_end(in_channel ? phase : 0);
	note("did", "mark:end %s", in_channel ? "[phase]" : "");
}

static void say(const char *text)
{
	ptmark_instant(text);
	note("did", "mark:instant %s", text);
}

static void interrupt(int signal)
{
	begin(true, "handler");
	set_level(1000 + signal);
	end(true);
}

static unsigned pick(unsigned count)
{
	return rand_r(&self.seed) % count;
}

/* The handler's marks finish before the next one, whether they come in its middle or before it. */
static void plan_upset(void)
{
	self.upset = pick(UPSETS);
	if (!trapping)
		be_upset();
}

static void nest(bool in_channel, const char *name)
{
	unsigned *depth = &self.depths[self.fiber][in_channel];

	if (pick(DEPTH_MAX) < *depth) {
		end(in_channel);
		--*depth;
		return;
	}
	if (in_channel)
		plan_upset();
	begin(in_channel, name);
	++*depth;
}

static void switch_fiber(void)
{
	self.fiber = (self.fiber + 1 + pick(FIBERS)) % (1 + FIBERS);
	if (self.fiber) {
		ptmark_fiber(self.fiber, NULL);
		note("did", "mark:fiber fiber %u", self.fiber);
	} else {
		ptmark_thread();
		note("did", "mark:fiber the thread itself");
	}
}

static void take_step(int step)
{
	unsigned choice = pick(13);
	char name[32];

	snprintf(name, sizeof(name), "w%u.%d", self.worker, step);
	if (choice < 6) {
		nest(choice < 2, name);
	} else if (choice == 6) {
		plan_upset();
		set_level(1 + step);
	} else if (choice == 7) {
		ptmark_add(level, 3);
		note("did", "mark:add level 3");
	} else if (choice == 8) {
		say(name);
		plan_upset();
		ptmark_address(&stock);
		note("did", "mark:address %p", (void *)&stock);
	} else if (choice == 9) {
		write_raw(mark_head(pick(2) ? MARK_BEGIN : MARK_SET, pick(2), 0, level));
	} else if (choice == 10) {
		ptmark_set(stock, 1 + step);
		note("did", "mark:set stock %d", 1 + step);
	} else if (self.worker == WITH_FIBERS) {
		switch_fiber();
	} else {
		usleep(50);
	}
}

static void steer(int step)
{
	if (step == STEPS / 3) {
		ptmark_pause();
		say("paused");
	} else if (step == 2 * STEPS / 3) {
		say("resuming");
		ptmark_resume();
	}
}

static void *work(void *worker)
{
	self = (typeof(self)){ *(enum worker *)worker, getpid(), gettid() };
	self.seed = 1 + self.worker;
	for (int step = 0; step < STEPS; step++) {
		if (pausing && self.worker == FIRST)
			steer(step);
		take_step(step);
	}
	return NULL;
}

static int speak(void)
{
	struct sigaction trap = { .sa_sigaction = catch_ptwrite, .sa_flags = SA_SIGINFO };
	enum worker workers[] = { FIRST, SECOND, WITH_FIBERS, CHILD };
	pthread_t second, third;
	int status;

	sigaddset(&trap.sa_mask, SIGUSR1);
	sigaction(SIGILL, &trap, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	sched_getaffinity(0, sizeof(allowed), &allowed);
	trapping = getenv("PTPRV_TRAP_MARKS");
	pausing = getenv("PTPRV_PAUSE");
	if (trapping)
		trap_ptwrites();
	phase = ptmark_channel(NULL, "phase");
	level = ptmark_counter("level", NULL, 0);
	stock = ptmark_shared_counter("stock", NULL, 0);
	if (!fork()) {
		work(&workers[CHILD]);
		_exit(0);
	}
	pthread_create(&second, NULL, work, &workers[SECOND]);
	pthread_create(&third, NULL, work, &workers[WITH_FIBERS]);
	work(&workers[FIRST]);
	pthread_join(second, NULL);
	pthread_join(third, NULL);
	for (unsigned i = wait(&status) < 0 ? LINES : 0; i < journal->count; i++)
		puts(journal->lines[i]);
	return status != 0;
}

static int measure(long count)
{
	uint64_t start = now();

	for (long i = 0; i < count; i += 2) {
		PTMARK_BEGIN("measured");
		PTMARK_END();
	}
	return printf("%.1f\n", (double)(now() - start) / (double)count) < 0;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return measure(strtol(argv[1], NULL, 0));
	journal = mmap(NULL, sizeof(*journal), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	return journal == MAP_FAILED || speak();
}
