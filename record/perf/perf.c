#include "record/perf/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/intern.h"
#include "lib/sys.h"
#include "record/process/signals.h"
#include "record/process/spawn.h"

#define POLL_MS 50

/* perf's PT decoder needs switch records, but pt-report's can use sched_switch. */
#define PT_WARNING \
	"Warning:\nIntel Processor Trace decoding will not be possible except for kernel tracing!\n"

#define COMMAND_LIMIT 64 /* the size of perf's buffer for a control command */

/*
 * Forks a process that stops perf if pt-record dies. The kernel sends no parent-death signal to a
 * set-uid program such as sudo.
 */
static void start_watchdog(struct perf *perf)
{
	int ends[2];
	char nothing;

	if (pipe2(ends, O_CLOEXEC))
		return;
	if (fork() == 0) {
		setpgid(0, 0);
		dup2(ends[0], STDIN_FILENO);
		dup2(perf->control, STDOUT_FILENO);
		close(STDERR_FILENO);
		close_others(perf->acks);
		if (read(STDIN_FILENO, &nothing, 1) == 0 && dprintf(STDOUT_FILENO, "stop\n") > 0)
			free(read_to_end(perf->acks));
		_exit(EXIT_SUCCESS);
	}
	close(ends[0]);
	perf->watchdog = ends[1];
}

static void send_command(struct perf *perf, const char *command)
{
	perf->pending_acks++;
	dprintf(perf->control, "%s\n", command);
}

/* Watches for Ctrl-C while it waits, since perf is slow to start on a large host. */
static bool await_start(struct perf *perf)
{
	send_command(perf, "ping");
	while (perf->pid && !signals_pending_stop()) {
		if (!perf->pending_acks)
			return true;
		if (poll(&(struct pollfd){ perf->acks, POLLIN }, 1, POLL_MS) > 0)
			perf_read_acks(perf);
	}
	if (perf->pid)
		kill(perf->pid, SIGTERM);
	perf_stop(perf);
	return false;
}

bool perf_start(struct perf *perf, const strings *argv, bool through_sudo)
{
	int control[2] = { -1, -1 }, acks[2] = { -1, -1 };

	*perf = (struct perf){ .log = memfd_create("perf's messages", MFD_CLOEXEC),
			       .watchdog = -1 };
	if (perf->log >= 0 && pipe2(control, O_CLOEXEC) == 0 && pipe2(acks, O_CLOEXEC) == 0)
		perf->pid = spawn(argv, (int[]){ control[0], acks[1], perf->log }, true);
	if (perf->pid <= 0) {
		dprintf(perf->log, "cannot start a process: %s\n", strerror(errno));
		perf->pid = 0;
	}
	close(control[0]);
	close(acks[1]);
	perf->control = control[1];
	perf->acks = acks[0];
	if (through_sudo)
		start_watchdog(perf);
	return await_start(perf);
}

bool perf_read_acks(struct perf *perf)
{
	char text[256];
	ssize_t size = perf->pid ? read(perf->acks, text, sizeof(text)) : 0;

	for (ssize_t i = 0; i < size; i++)
		perf->pending_acks -= perf->pending_acks && text[i] == '\n';
	if (size > 0 || (size < 0 && errno == EINTR))
		return true;
	if (perf->pid)
		waitpid(perf->pid, &perf->status, 0);
	perf->pid = 0;
	return false;
}

bool perf_command(struct perf *perf, const char *command)
{
	send_command(perf, command);
	while (perf->pending_acks)
		if (!perf_read_acks(perf))
			return false;
	return true;
}

/* perf prints the list among its messages, so the list is cut from the log afterwards. */
static void list_events(struct perf *perf)
{
	off_t before = lseek(perf->log, 0, SEEK_END);

	if (!perf_command(perf, "evlist") || lseek(perf->log, before, SEEK_SET) < 0)
		return;

	char *list = read_to_end(perf->log);

	strings_split(&perf->events, list ?: "", "\n");
	if (list && ftruncate(perf->log, before) == 0)
		lseek(perf->log, before, SEEK_SET);
	free(list);
}

/*
 * Disables events by name, since a plain "disable" would stop the dummy event too, and only a plain
 * "enable" brings that back.
 */
void perf_pause(struct perf *perf)
{
	bool all_fit = true;

	if (!perf->events.n)
		list_events(perf);
	vec_each(event, &perf->events)
		all_fit &= strlen(*event) < COMMAND_LIMIT - strlen("disable \n");
	if (!all_fit || !perf->events.n) {
		perf_command(perf, "disable");
		return;
	}
	vec_each(event, &perf->events)
		if (!skip_prefix(*event, "dummy"))
			perf_command(perf, intern_format("disable %s", *event));
}

void perf_flush(struct perf *perf)
{
	if (perf->pid && !perf->pending_acks)
		send_command(perf, "ping");
}

bool perf_stop(struct perf *perf)
{
	if (perf->pid)
		send_command(perf, "stop");
	/*
	 * perf reads commands only when its buffers are empty. Under a storm of events they never
	 * are, so it gets SIGTERM if it does not answer.
	 */
	while (perf->pid && perf->pending_acks) {
		if (!poll(&(struct pollfd){ perf->acks, POLLIN }, 1, POLL_MS)) {
			perf->sent_sigterm = kill(perf->pid, SIGTERM) == 0;
			break;
		}
		perf_read_acks(perf);
	}
	while (perf_read_acks(perf))
		continue;
	/* perf finishes its file on SIGINT and SIGTERM, and then raises the signal again. */
	return perf->status == 0 ||
	       (WIFSIGNALED(perf->status) &&
		(WTERMSIG(perf->status) == SIGINT || WTERMSIG(perf->status) == SIGTERM));
}

static bool is_routine(const char *line)
{
	static const char *const starts[] = { "[ perf record:",
					      "Events disabled",
					      "Events enabled",
					      "Event ",
					      "libperf: Miscounted nr_mmaps",
					      "Couldn't record kernel reloc",
					      "Symbol resolution may",
					      "Check /proc/kallsyms" };

	for (size_t i = 0; i < COUNT(starts); i++)
		if (skip_prefix(line, starts[i]))
			return true;
	/* These lines are about a tracepoint that perf cannot print, but still records. */
	if (skip_prefix(line, "libtraceevent: ") || fnmatch("  \\[*:*] *", line, 0) == 0)
		return true;
	return !line[strspn(line, " \t")];
}

char *perf_messages(const struct perf *perf)
{
	char *log = lseek(perf->log, 0, SEEK_SET) == 0 ? read_to_end(perf->log) : NULL;
	buffer text = { 0 };
	bool in_kptr_warning = false;
	char *needless = log ? strstr(log, PT_WARNING) : NULL;

	if (needless)
		memset(needless, '\n', strlen(PT_WARNING));
	for (char *rest = log, *line; (line = strsep(&rest, "\n"));) {
		if (skip_prefix(line, " Usage: perf"))
			break;
		/* Skip three paragraphs about the kernel's symbols, which ptprv does not use. */
		in_kptr_warning |= !!skip_prefix(line, "WARNING: Kernel address maps");
		if (!in_kptr_warning && !is_routine(line))
			buffer_printf(&text, "\n  %s", line);
		in_kptr_warning &= !skip_prefix(line, "even with a suitable vmlinux");
	}
	if (WIFSIGNALED(perf->status) && !text.n &&
	    !(perf->sent_sigterm && WTERMSIG(perf->status) == SIGTERM))
		buffer_printf(&text, "\n  %s", strsignal(WTERMSIG(perf->status)));
	free(log);
	return (char *)text.at ?: xstrdup("");
}

void perf_close(struct perf *perf)
{
	strings_free(&perf->events);
	close(perf->control);
	close(perf->acks);
	close(perf->log);
	close(perf->watchdog);
}
