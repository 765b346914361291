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

static enum link_packet receive_packet(const struct job_rank *rank)
{
	char *text;
	enum link_packet kind = link_receive(rank->link, &text);

	if (kind == LINK_MESSAGE)
		fputs(text, stderr);
	else if (kind == LINK_VARIABLE)
		strings_add(rank->environment, "%s", text);
	free(text);
	return kind;
}

/* Sends a packet to the recorder, and returns its answer. */
static enum link_packet exchange(const struct job_rank *rank, enum link_packet kind,
				 const char *text)
{
	link_send(rank->link, kind, text);
	do
		kind = receive_packet(rank);
	while (kind == LINK_MESSAGE || kind == LINK_VARIABLE);
	return kind;
}

/* Passes on the signals that have come. Returns whether the program still runs. */
static bool take_signals(const struct job_rank *rank)
{
	for (int signal; (signal = signals_next(rank->signals));) {
		if (rank->takes_signals && signal_controls_recording(signal))
			link_send(rank->link, LINK_SIGNAL,
				  intern_format("%d %llu", signal, clock_ns(CLOCK_MONOTONIC)));
		else
			program_signal(rank->program, signal);
	}
	return !program_has_ended(rank->program);
}

enum rank_outcome job_rank_run(const struct job_rank *rank)
{
	struct pollfd ready[] = { { rank->signals, POLLIN }, { rank->link, POLLIN } };
	enum link_packet answer =
		exchange(rank, LINK_JOIN, intern_format("%d %d", rank->program->pid, rank->number));

	if (answer != LINK_DONE)
		return answer == LINK_CLOSED ? RANK_TOO_LATE : RANK_FAILED;

	/* A signal that came while perf was starting may end the program before it runs. */
	if (take_signals(rank))
		program_release(rank->program, rank->environment);
	while (take_signals(rank)) {
		poll(ready, COUNT(ready), -1);
		if (ready[1].revents && receive_packet(rank) == LINK_CLOSED)
			ready[1].fd = -1;
	}
	/* The recorder reads the program's accounts once more, which only a zombie still has. */
	answer = exchange(
		rank, LINK_LEAVE,
		intern_format("%d %d %d", rank->program->pid, rank->number, rank->program->status));
	program_reap(rank->program);
	if (answer == LINK_CLOSED)
		diag_error("this node's recorder has died\n"
			   "  pt-report converts what it had written.");
	return answer == LINK_DONE ? RANK_DONE : RANK_FAILED;
}
