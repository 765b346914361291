/* libiberty has its own xcalloc() and the like, so this file cannot use lib/mem.h. */
#include "lib/symbols/demangle.h"

#include <demangle.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SYMBOL_LIMIT 4096 /* which bounds the C++ demangler's use of the stack */
#define BUDGET_NS (50 * NS_PER_MS) /* of CPU time; a real name takes microseconds */

/*
 * A short symbol can stand for a name of gigabytes, or keep a demangler busy for years without any
 * output. They have no way to be stopped, but hold nothing that a jump out of them would lose.
 */
struct attempt {
	char *at, *end;
	sigjmp_buf give_up;
};

static void write_part(const char *part, size_t size, void *opaque)
{
	struct attempt *attempt = opaque;

	if (size >= (size_t)(attempt->end - attempt->at))
		siglongjmp(attempt->give_up, 1);
	attempt->at = mempcpy(attempt->at, part, size);
	*attempt->at = '\0';
}

static void run_out_of_time(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)context;
	if (info->si_code == SI_TIMER)
		siglongjmp(((struct attempt *)info->si_value.sival_ptr)->give_up, 1);
}

/* Rust's older names are valid C++ too, with a hash at the end. */
static bool run_demanglers(struct attempt *attempt, const char *symbol, timer_t timer)
{
	char *name = attempt->at;

	if (sigsetjmp(attempt->give_up, true))
		return false;
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = BUDGET_NS }, NULL);

	bool is_done = rust_demangle_callback(symbol, DMGL_NO_OPTS, write_part, attempt);

	if (!is_done) {
		attempt->at = name;
		is_done = cplus_demangle_v3_callback(symbol, DMGL_NO_RECURSE_LIMIT, write_part,
						     attempt);
	}
	timer_settime(timer, 0, &(struct itimerspec){ 0 }, NULL);
	return is_done && attempt->at > name;
}

static bool by_library(const char *symbol, char *name, size_t size)
{
	struct attempt attempt = { name, name + size };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGVTALRM,
				  .sigev_value.sival_ptr = &attempt,
				  ._sigev_un._tid = (pid_t)syscall(SYS_gettid) };
	sigset_t alarm, before;
	timer_t timer;

	if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer))
		return false;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGVTALRM);
	sigaction(SIGVTALRM,
		  &(struct sigaction){ .sa_sigaction = run_out_of_time, .sa_flags = SA_SIGINFO },
		  NULL);
	pthread_sigmask(SIG_UNBLOCK, &alarm, &before);

	bool is_done = run_demanglers(&attempt, symbol, timer);

	timer_delete(timer);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return is_done;
}

/* The three forms are gfortran's, flang's and Intel's. */
static bool in_fortran_module(const char *symbol, char *name, size_t size)
{
	static const struct {
		const char *before, *between, *after;
	} forms[] = { { "__", "_MOD_", "" }, { "_QM", "P", "" }, { "", "_mp_", "_" } };

	for (size_t i = 0; i < COUNT(forms); i++) {
		const char *module = skip_prefix(symbol, forms[i].before);
		const char *middle = module ? strstr(module, forms[i].between) : NULL;
		const char *own = middle ? middle + strlen(forms[i].between) : "";

		if (*own && middle > module && *module != '_' && ends_with(own, forms[i].after))
			return (size_t)snprintf(name, size, "%.*s::%.*s", (int)(middle - module),
						module, (int)(strlen(own) - strlen(forms[i].after)),
						own) < size;
	}
	return false;
}

bool demangle(const char *symbol, char *name, size_t size)
{
	if (strnlen(symbol, SYMBOL_LIMIT) == SYMBOL_LIMIT)
		return false;
	if (skip_prefix(symbol, "_Z") || skip_prefix(symbol, "_R"))
		return by_library(symbol, name, size);
	return in_fortran_module(symbol, name, size);
}
