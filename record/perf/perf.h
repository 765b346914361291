/* A running `perf record`, and the pipes that control it. */
#pragma once

#include <sys/types.h>

#include "lib/mem.h"

struct perf {
	pid_t pid; /* 0 once it has ended */
	int status; /* as from waitpid() */
	int control, acks; /* @acks hangs up when it ends */
	int log; /* its standard error */
	int watchdog; /* to the process that stops it if pt-record dies, or -1 */
	unsigned pending_acks;
	bool sent_sigterm; /* with a SIGTERM of ours */
	strings events; /* by perf's names, once it has been asked */
};

/* Returns once its events are open, but off. False if it ended, or Ctrl-C came, before that. */
bool perf_start(struct perf *perf, const strings *argv, bool through_sudo);

/* Sends a command, and waits until it is carried out. False if perf has ended. */
bool perf_command(struct perf *perf, const char *command);
/* Switches off all but the events that keep track of names and mappings. */
void perf_pause(struct perf *perf);

/* Has it write what its buffers hold, and does not wait. */
void perf_flush(struct perf *perf);
/* Call when @acks is ready. False if perf has ended. */
bool perf_read_acks(struct perf *perf);
/* Lets it finish its file. Returns whether it did. */
bool perf_stop(struct perf *perf);

/* What it has said that is not routine, each line after "\n  ". The caller frees. */
char *perf_messages(const struct perf *perf);
void perf_close(struct perf *perf);
