#include "record/job/rank.h"

#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "record/job/link.h"
#include "record/process/signals.h"

static enum link_packet receive_packet(int link, strings *environment)
{
	char *text;
	enum link_packet kind = link_receive(link, &text);

	if (kind == LINK_MESSAGE)
		fputs(text, stderr);
	else if (kind == LINK_VARIABLE)
		strings_add(environment, "%s", text);
	free(text);
	return kind;
}

static enum link_packet exchange(int link, enum link_packet kind, const char *text,
				 strings *environment)
{
	link_send(link, kind, text);
	do
		kind = receive_packet(link, environment);
	while (kind == LINK_MESSAGE || kind == LINK_VARIABLE);
	return kind;
}

/* Returns whether the program is still there. */
static bool take_signals(int link, int signals, const struct record_options *options,
			 struct program *program)
{
	for (int signal; (signal = signals_next(signals));) {
		if (options->takes_signals && signal_controls_recording(signal))
			link_send(link, LINK_SIGNAL,
				  intern_format("%d %llu", signal, clock_ns(CLOCK_MONOTONIC)));
		else
			program_signal(program, signal);
	}
	return !program_reap(program);
}

enum rank_outcome job_rank_run(int link, int signals, const struct record_options *options,
			       struct program *program, strings *environment)
{
	struct pollfd ready[] = { { signals, POLLIN }, { link, POLLIN } };
	enum link_packet answer =
		exchange(link, LINK_JOIN, intern_format("%d %d", program->pid, options->job.rank),
			 environment);

	if (answer != LINK_DONE)
		return answer == LINK_CLOSED ? RANK_TOO_LATE : RANK_FAILED;

	/* A signal that came while perf was starting is for a program that has yet to run. */
	if (take_signals(link, signals, options, program))
		program_release(program, environment);
	while (take_signals(link, signals, options, program)) {
		poll(ready, COUNT(ready), -1);
		if (ready[1].revents && receive_packet(link, environment) == LINK_CLOSED)
			ready[1].fd = -1;
	}
	answer = exchange(link, LINK_LEAVE, "", environment);
	if (answer == LINK_CLOSED)
		diag_error("this node's recorder has died\n"
			   "  pt-report converts what it had written.");
	return answer == LINK_DONE ? RANK_DONE : RANK_FAILED;
}
