/* A running `perf record`, and the pipes that control it. */
#pragma once

#include <sys/types.h>

#include "record/perf/confine.h"
#include "record/perf/events.h"

struct perf_command {
	const strings *argv;
	const char *output; /* the value of its -o */
	bool is_inherited; /* new threads get copies of its events */
	struct confinement confinement;
	bool outlasts_sigterm;
};

struct perf {
	pid_t pid; /* 0 once perf has ended */
	int status; /* as from waitpid() */
	int control; /* takes commands */
	int acks; /* gives a line for each command, and hangs up when perf ends */
	int log; /* a file with perf's standard error */
	int watchdog; /* a pipe to the process that stops perf if pt-record dies, or -1 */
	unsigned pending_acks;
	struct perf_events events;
	bool is_inherited;

	bool wanted_on, stopping;
	bool some_are_off; /* of the events, as of the commands that were sent */
	bool enabling; /* the command that perf has yet to answer is "enable" */
	bool hushed; /* its switch records are off until it answers */
	strings pause_commands;
	size_t next_command, last_command; /* those that the latest pause has yet to send */

	int stop_signal;
	bool interrupted; /* pt-record has sent it that signal */
	bool never_answered; /* it opened its events, and then was too busy for commands */
};

/*
 * Returns once perf's events are open, but disabled. Returns false if perf ended or never answered,
 * or if Ctrl-C came first. Call perf_close() in either case.
 */
bool perf_start(struct perf *perf, const struct perf_command *command);

/*
 * Neither of these waits for perf: perf_read_acks() sends the commands that remain. A pause leaves
 * on the dummy event, which tracks names and mappings.
 */
void perf_resume(struct perf *perf);
void perf_pause(struct perf *perf);

/* Whether all events are known to be on. */
static inline bool perf_is_on(const struct perf *perf)
{
	return perf->pid && perf->wanted_on && !perf->some_are_off && !perf->enabling &&
	       !perf->hushed;
}

/* Whether a pause has not switched any event off yet. */
static inline bool perf_is_late_to_pause(const struct perf *perf)
{
	return perf->pid && !perf->wanted_on && !perf->some_are_off && perf->last_command;
}

/*
 * Waits until perf is on, or has carried out all commands. Returns whether it has. It gives up
 * after
 * @limit_ns, or when a signal asks pt-record to stop.
 */
bool perf_await(struct perf *perf, u64 limit_ns);

/* Has perf write what its buffers hold. Does not wait. */
void perf_flush(struct perf *perf);
/* Call when @acks is readable. Returns false if perf has ended. */
bool perf_read_acks(struct perf *perf);
/* Stops perf and waits for it. Returns whether it finished its file. */
bool perf_stop(struct perf *perf);

/* perf's messages without the routine ones, each line after "\n  ". The caller frees. */
char *perf_messages(const struct perf *perf);
void perf_close(struct perf *perf);
