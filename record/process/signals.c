#include "record/process/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

int signals_catch(void)
{
	/* Job control stops and continues pt-record along with the program. */
	static const int left_alone[] = { SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT,
					  SIGSEGV, SIGBUS,  SIGFPE,  SIGILL };
	sigset_t set;

	sigfillset(&set);
	for (size_t i = 0; i < COUNT(left_alone); i++)
		sigdelset(&set, left_alone[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

int signals_next(int signals)
{
	/* Skip the signals that pt-record causes itself, such as SIGPIPE. */
	for (struct signalfd_siginfo info; read(signals, &info, sizeof(info)) > 0;)
		if (info.ssi_signo != SIGCHLD && (pid_t)info.ssi_pid != getpid())
			return (int)info.ssi_signo;
	return 0;
}

bool signal_controls_recording(int signal)
{
	return signal == SIGUSR1 || signal == SIGUSR2;
}

static bool is_ignored(int signal)
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool signal_stops(int signal)
{
	return signal == SIGINT || signal == SIGTERM || signal == SIGQUIT ||
	       (signal == SIGHUP && !is_ignored(signal));
}

int signals_pending_stop(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (int signal = 1; signal < SIGRTMIN; signal++)
		if (sigismember(&pending, signal) == 1 && signal_stops(signal) &&
		    !is_ignored(signal))
			return signal;
	return 0;
}
