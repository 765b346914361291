#include "record/perf/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/intern.h"
#include "lib/sys.h"
#include "record/perf/messages.h"
#include "record/process/signals.h"
#include "record/process/spawn.h"

#define POLL_MS 50
#define HUSH_AFTER_NS (200 * NS_PER_MS)
#define START_LIMIT_NS (10 * NS_PER_S) /* for an answer, once perf has opened its events */

#define READY "Events disabled" /* what perf prints last before it records */
#define COMMAND_LIMIT 64 /* the size of perf's buffer for a control command */

/*
 * Forks a process that stops perf if pt-record dies. The kernel sends no parent-death signal to a
 * set-uid program such as sudo. And perf 6.1 leaves its file unfinished if its control pipe closes.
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

/*
 * A batch system signals every process of a job, to warn the program or to end it. perf must not
 * die of that, nor stop while the program writes its checkpoint. SIGINT then takes the place of
 * SIGTERM.
 */
static int prepare_child(const void *how)
{
	static const int for_program[] = { SIGUSR1, SIGHUP, SIGQUIT, SIGXCPU };
	const struct perf_command *command = how;
	sigset_t blocked;

	sigemptyset(&blocked);
	for (size_t i = 0; i < COUNT(for_program); i++)
		sigaddset(&blocked, for_program[i]);
	if (command->outlasts_sigterm) {
		sigaddset(&blocked, SIGTERM);
		signal(SIGINT, SIG_DFL);
		prctl(PR_SET_PDEATHSIG, SIGINT);
	}
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	return confine_perf(&command->confinement);
}

static void interrupt(struct perf *perf)
{
	perf->interrupted = kill(perf->pid, perf->stop_signal) == 0;
}

static void send_command(struct perf *perf, const char *command)
{
	perf->pending_acks++;
	dprintf(perf->control, "%s\n", command);
}

/*
 * Sends the next command that brings perf nearer to the state that is wanted. There is only one
 * at a time, so that a pause that perf has not got to yet can be called off.
 */
static void send_next(struct perf *perf)
{
	if (!perf->pid || perf->pending_acks || perf->stopping)
		return;
	if (perf->wanted_on && perf->some_are_off) {
		perf->some_are_off = false;
		perf->enabling = true;
		send_command(perf, "enable");
	} else if (!perf->wanted_on && perf->next_command < perf->last_command) {
		perf->some_are_off = true;
		send_command(perf, perf->pause_commands.at[perf->next_command++]);
	}
}

/*
 * After a direct switch, perf still needs the command for its first event. That is PT if there is
 * any, which perf would switch on again whenever it has read some.
 */
static void switch_off(struct perf *perf)
{
	enum switched switched = perf_events_switch(&perf->events, perf->pid, EVENT_RECORDS, false);
	bool direct = switched == SWITCHED_ALL;

	perf->some_are_off |= switched != SWITCHED_NONE;
	perf->next_command = 0;
	perf->last_command = MIN(perf->pause_commands.n, direct ? 1 : SIZE_MAX);
	/* A busy perf is left with a command that does no harm if it is read too late. */
	if (!direct)
		perf_flush(perf);
}

/* A thread that is born while its parent's events are switched on may inherit them off. */
static void switch_on_newborns(struct perf *perf)
{
	if (perf_events_switch(&perf->events, perf->pid, EVENT_RECORDS, true) != SWITCHED_ALL)
		send_command(perf, "enable");
}

static void take_answer(struct perf *perf)
{
	if (perf->hushed)
		perf_events_switch(&perf->events, perf->pid, EVENT_TRACKS_SWITCHES, true);
	if (perf->enabling && !perf->wanted_on)
		switch_off(perf);
	else if (perf->enabling && !perf->some_are_off && perf->is_inherited)
		switch_on_newborns(perf);
	perf->hushed = perf->enabling = false;
	send_next(perf);
}

bool perf_read_acks(struct perf *perf)
{
	char text[256];
	ssize_t size = perf->pid ? read(perf->acks, text, sizeof(text)) : 0;

	for (ssize_t i = 0; i < size; i++)
		if (text[i] == '\n' && perf->pending_acks && !--perf->pending_acks)
			take_answer(perf);
	if (size > 0 || (size < 0 && errno == EINTR))
		return true;
	if (perf->pid)
		waitpid(perf->pid, &perf->status, 0);
	perf->pid = 0;
	return false;
}

static void read_acks_for_a_moment(struct perf *perf)
{
	if (poll(&(struct pollfd){ perf->acks, POLLIN }, 1, POLL_MS) > 0)
		perf_read_acks(perf);
}

static bool has_unread_command(const struct perf *perf)
{
	int bytes = 0;

	return ioctl(perf->control, FIONREAD, &bytes) == 0 && bytes;
}

/*
 * Switch records go on during a pause, and can keep perf busy by themselves: on a network file
 * system, each of its writes causes more of them. They are hushed until perf has answered.
 */
bool perf_await(struct perf *perf, u64 limit_ns)
{
	u64 began = clock_ns(CLOCK_MONOTONIC);

	while (perf->pid && perf->pending_acks && !perf_is_on(perf) && !signals_pending_stop()) {
		u64 waited = clock_ns(CLOCK_MONOTONIC) - began;

		if (waited >= limit_ns)
			break;
		if (waited >= HUSH_AFTER_NS && !perf->hushed && has_unread_command(perf))
			perf->hushed =
				perf_events_switch(&perf->events, perf->pid, EVENT_TRACKS_SWITCHES,
						   false) != SWITCHED_NONE;
		read_acks_for_a_moment(perf);
	}
	return perf->pid && !perf->pending_acks;
}

/* perf's own offset in the log must stay where it is. The caller frees. */
static char *read_log(const struct perf *perf, off_t from)
{
	off_t end = lseek(perf->log, 0, SEEK_CUR);
	char *text = xcalloc(MAX(end, from) - from + 1, 1);

	if (pread(perf->log, text, MAX(end, from) - from, from) < 0)
		*text = '\0';
	return text;
}

static bool says_it_is_ready(const struct perf *perf)
{
	char *log = read_log(perf, 0);
	bool ready = strstr(log, READY);

	free(log);
	return ready;
}

/*
 * Events are disabled by name, since a plain "disable" would stop the dummy event too, which tracks
 * names and mappings. System calls come early, since they make most storms.
 */
static void prepare_pause(struct perf *perf, const strings *names)
{
	strings *commands = &perf->pause_commands;
	bool all_fit = names->n;

	for (int round = 0; round < 2; round++) {
		vec_each(name, names) {
			bool early = name == names->at || skip_prefix(*name, "raw_syscalls:");

			all_fit &= strlen(*name) < COMMAND_LIMIT - strlen("disable \n");
			if (early == !round && !skip_prefix(*name, "dummy"))
				strings_add(commands, "disable %s", *name);
		}
	}
	if (all_fit)
		return;
	strings_free(commands);
	strings_add(commands, "disable");
}

/* perf prints the list among its messages, so the list is cut from the log afterwards. */
static bool list_events(struct perf *perf)
{
	off_t before = lseek(perf->log, 0, SEEK_CUR);
	strings names = { 0 };

	send_command(perf, "evlist");
	if (!perf_await(perf, START_LIMIT_NS))
		return false;

	char *list = read_log(perf, before);

	if (ftruncate(perf->log, before) == 0)
		lseek(perf->log, before, SEEK_SET);
	strings_split(&names, list, "\n");
	prepare_pause(perf, &names);
	strings_free(&names);
	free(list);
	return true;
}

/* Opening the events has no time limit, since it is slow on a large host. Ctrl-C ends it. */
static bool await_start(struct perf *perf, const char *output)
{
	send_command(perf, "ping");
	while (perf->pid && perf->pending_acks && !signals_pending_stop() &&
	       !says_it_is_ready(perf))
		read_acks_for_a_moment(perf);
	if (perf->pid && !signals_pending_stop()) {
		perf_events_read(&perf->events, output);
		if (perf_await(perf, START_LIMIT_NS) && list_events(perf))
			return true;
		perf->never_answered = perf->pid && !signals_pending_stop();
	}
	if (perf->pid)
		interrupt(perf);
	perf_stop(perf);
	return false;
}

bool perf_start(struct perf *perf, const struct perf_command *command)
{
	int control[2] = { -1, -1 }, acks[2] = { -1, -1 };

	*perf = (struct perf){ .log = memfd_create("perf's messages", MFD_CLOEXEC),
			       .watchdog = -1,
			       .stop_signal = command->outlasts_sigterm ? SIGINT : SIGTERM,
			       .is_inherited = command->is_inherited,
			       .some_are_off = true };
	if (perf->log >= 0 && pipe2(control, O_CLOEXEC) == 0 && pipe2(acks, O_CLOEXEC) == 0)
		perf->pid = spawn_in_background(command->argv,
						(int[]){ control[0], acks[1], perf->log },
						prepare_child, command);
	if (perf->pid <= 0) {
		dprintf(perf->log, "cannot start a process: %s\n", strerror(errno));
		perf->pid = 0;
	}
	close(control[0]);
	close(acks[1]);
	perf->control = control[1];
	perf->acks = acks[0];
	start_watchdog(perf);
	return await_start(perf, command->output);
}

void perf_resume(struct perf *perf)
{
	perf->wanted_on = true;
	send_next(perf);
}

void perf_pause(struct perf *perf)
{
	if (!perf->pid || !perf->wanted_on)
		return;
	perf->wanted_on = false;
	switch_off(perf);
	send_next(perf);
}

void perf_flush(struct perf *perf)
{
	if (perf->pid && !perf->pending_acks)
		send_command(perf, "ping");
}

bool perf_stop(struct perf *perf)
{
	perf->stopping = true;
	if (perf->pid)
		send_command(perf, "stop");
	/* A perf that is too busy for commands still obeys a signal. */
	while (perf->pid && perf->pending_acks) {
		if (!poll(&(struct pollfd){ perf->acks, POLLIN }, 1, POLL_MS)) {
			interrupt(perf);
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

char *perf_messages(const struct perf *perf)
{
	char *log = read_log(perf, 0);
	buffer text = { 0 };

	perf_messages_sift(log, &text);
	if (WIFSIGNALED(perf->status) && !text.n &&
	    !(perf->interrupted && WTERMSIG(perf->status) == perf->stop_signal))
		buffer_printf(&text, "\n  %s", strsignal(WTERMSIG(perf->status)));
	free(log);
	return (char *)text.at ?: xstrdup("");
}

void perf_close(struct perf *perf)
{
	strings_free(&perf->pause_commands);
	perf_events_free(&perf->events);
	close(perf->control);
	close(perf->acks);
	close(perf->log);
	close(perf->watchdog);
}
