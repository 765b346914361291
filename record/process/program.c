#include "record/process/program.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/sys.h"
#include "record/process/spawn.h"

enum {
	EXIT_NOT_RUNNABLE = 126,
	EXIT_NOT_FOUND = 127
};

#define GROUP_SIGNAL_NS 20000000 /* for one kill() to reach every process of a group */

#define FLAGS_AFTER_NAME 7 /* fields, in /proc/PID/stat */
#define PF_EXITING 4 /* one of those flags */
#define EXIT_LOOKS 1000
#define EXIT_LOOK_US 5000

static int cannot_run(const char *name)
{
	int cause = errno;

	diag_error(
		"cannot run %s: %s%s", name, strerror(cause),
		cause == ENOENT && !strchr(name, '/')
			? "\n  It is not in PATH. A program in this folder needs ./ before its name."
			: "");
	return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
}

/* Forks, and leaves each side with its end of a connection. */
static pid_t fork_connected(int *end)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;

	pid_t child = fork();

	*end = ends[!child];
	close(ends[!!child]);
	return child;
}

/*
 * Nothing in a signal says whether it was sent to a process or to its whole group, as Ctrl-C and
 * batch systems do. The witness is a process in the group that nobody signals alone. It is sent a
 * signal's number, and answers whether it got that signal too.
 */
static _Noreturn void run_witness(int socket)
{
	sigset_t set;

	sigfillset(&set);
	sigprocmask(SIG_SETMASK, &set, NULL);
	prctl(PR_SET_NAME, "pt-witness");
	memset(program_invocation_name, 0, strlen(program_invocation_name));
	close_others(socket);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	for (u8 signal; read(socket, &signal, 1) == 1;) {
		sigemptyset(&set);
		sigaddset(&set, signal);

		u8 seen = sigtimedwait(&set, NULL, &(struct timespec){ 0, GROUP_SIGNAL_NS }) > 0;

		send(socket, &seen, 1, MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

/*
 * Reads variables for the environment, each ending in a NUL. An empty string releases the program.
 */
static void wait_at_gate(int gate)
{
	buffer variable = { 0 };

	for (char next; read(gate, &next, 1) == 1;) {
		if (!next && !variable.n)
			return;
		vec_push(&variable, next);
		if (!next) {
			putenv((char *)variable.at);
			variable = (buffer){ 0 };
		}
	}
	_exit(EXIT_FAILURE);
}

int program_hold(struct program *program, const char *const *command)
{
	*program = NO_PROGRAM;
	if (!command)
		return 0;

	char *path = find_program(*command);

	if (!path)
		return cannot_run(*command);
	free(path);

	pid_t child = fork_connected(&program->gate);

	if (child < 0)
		return cannot_run(*command);
	if (child == 0) {
		wait_at_gate(program->gate);
		execvp(*command, (char *const *)command);
		_exit(cannot_run(*command));
	}
	program->pid = child;
	if (fork_connected(&program->witness) == 0)
		run_witness(program->witness);
	return 0;
}

void environment_put_first(strings *environment, const char *variable, const char *path)
{
	const char *others = getenv(variable) ?: "";

	strings_add(environment, "%s=%s%s%s", variable, path, *others ? ":" : "", others);
}

void program_release(struct program *program, const strings *environment)
{
	vec_each(variable, environment)
		send(program->gate, *variable, strlen(*variable) + 1, MSG_NOSIGNAL);
	send(program->gate, "", 1, MSG_NOSIGNAL);
}

void program_signal(struct program *program, int signal)
{
	u8 byte = signal;
	bool to_group = send(program->witness, &byte, 1, MSG_NOSIGNAL) == 1 &&
			read(program->witness, &byte, 1) == 1 && byte;

	if (program->pid && !(to_group && getpgid(program->pid) == getpgrp()))
		kill(program->pid, signal);
}

bool program_has_ended(struct program *program)
{
	siginfo_t info = { 0 };

	if (!program->pid)
		return true;
	if (waitid(P_PID, program->pid, &info, WEXITED | WNOHANG | WNOWAIT) || !info.si_pid)
		return false;
	program->status = info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0)
						     : W_EXITCODE(0, info.si_status);
	return true;
}

/* The file is like "PID (NAME) STATE PARENT GROUP SESSION TERMINAL ITS_GROUP FLAGS ...". */
static bool is_exiting(pid_t pid)
{
	char *stat = read_text("/proc/%d/stat", pid);
	const char *field = stat ? strrchr(stat, ')') : NULL;

	for (int i = 0; field && i < FLAGS_AFTER_NAME; i++)
		field = strchr(field + 1, ' ');

	bool exiting = field && (strtoul(field, NULL, 10) & PF_EXITING);

	free(stat);
	return exiting;
}

void program_await_exit(struct program *program)
{
	for (int look = 0; look < EXIT_LOOKS; look++) {
		if (program_has_ended(program) || !is_exiting(program->pid))
			return;
		usleep(EXIT_LOOK_US);
	}
}

void program_reap(struct program *program)
{
	if (program->pid)
		waitpid(program->pid, &program->status, WNOHANG);
	program->pid = 0;
}

void program_close(struct program *program)
{
	close(program->gate);
	close(program->witness);
}
