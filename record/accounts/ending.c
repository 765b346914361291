#include "record/accounts/ending.h"

#include <signal.h>
#include <sys/wait.h>

#include "lib/formats/accounts.h"
#include "lib/intern.h"

#define NAMED(signal) [signal] = #signal

/* A signal's number differs between architectures, so its name is stored. */
static const char *name_of_signal(int signal)
{
	/* Those that can end a process. */
	static const char *const names[] = {
		NAMED(SIGHUP),	  NAMED(SIGINT),    NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP),
		NAMED(SIGABRT),	  NAMED(SIGBUS),    NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1),
		NAMED(SIGSEGV),	  NAMED(SIGUSR2),   NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
		NAMED(SIGXCPU),	  NAMED(SIGVTALRM), NAMED(SIGXFSZ), NAMED(SIGPROF), NAMED(SIGIO),
		NAMED(SIGPWR),	  NAMED(SIGSYS),
#ifdef SIGSTKFLT
		NAMED(SIGSTKFLT),
#endif
	};

	if ((size_t)signal < COUNT(names) && names[signal])
		return names[signal];
	if (signal >= SIGRTMIN)
		return intern_format("SIGRTMIN+%d", signal - SIGRTMIN);
	return intern_format("SIG%d", signal);
}

void ending_store(struct output *output, s32 pid, s32 rank, int status)
{
	const struct side_ending ending = { pid, rank,
					    WIFEXITED(status) ? WEXITSTATUS(status) : -1 };
	const char *signal = WIFEXITED(status) ? "" : name_of_signal(WTERMSIG(status));
	buffer payload = { 0 };

	buffer_add(&payload, &ending, sizeof(ending));
	buffer_add(&payload, signal, strlen(signal) + 1);
	output_add(output, SIDE_ENDING, payload.at, payload.n);
	vec_free(&payload);
}
