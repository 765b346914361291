/* A running `perf record`, and the pipes that control it. */
#pragma once

#include <sys/types.h>

#include "lib/mem.h"

struct perf {
	pid_t pid; /* 0 once perf has ended */
	int status; /* as from waitpid() */
	int control; /* takes commands */
	int acks; /* gives a line for each command, and hangs up when perf ends */
	int log; /* a file with perf's standard error */
	int watchdog; /* a pipe to the process that stops perf if pt-record dies, or -1 */
	unsigned pending_acks;
	bool sent_sigterm;
	strings events; /* perf's names for them; filled in by the first pause */
};

/*
 * Returns once perf's events are open, but disabled. Returns false if perf ended or Ctrl-C came
 * first. Call perf_close() in either case.
 */
bool perf_start(struct perf *perf, const strings *argv, bool through_sudo);

/* Sends a control command, and waits until it is carried out. Returns false if perf has ended. */
bool perf_command(struct perf *perf, const char *command);
/* Disables all events but the dummy that tracks names and mappings. */
void perf_pause(struct perf *perf);

/* Has perf write what its buffers hold. Does not wait. */
void perf_flush(struct perf *perf);
/* Call when @acks is readable. Returns false if perf has ended. */
bool perf_read_acks(struct perf *perf);
/* Stops perf and waits for it. Returns whether it finished its file. */
bool perf_stop(struct perf *perf);

/* perf's messages without the routine ones, each line after "\n  ". The caller frees. */
char *perf_messages(const struct perf *perf);
void perf_close(struct perf *perf);
