/* The user's program. It is forked before anything else changes, and held until perf is ready. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "lib/base.h"
#include "lib/mem.h"

struct program {
	pid_t pid; /* 0 if there is none, and once it has ended */
	int status; /* as from waitpid() */
	int gate;
	int witness; /* a socket to the process that tells which signals went to the whole group */
};

#define NO_PROGRAM ((struct program){ .gate = -1, .witness = -1 })

/* Returns 0, or the status that a shell would give after reporting why it cannot run. */
int program_hold(struct program *program, const char *const *command);

/* Adds a variable that is a list of paths, with  ahead of those that it has now. */
void environment_put_first(strings *environment, const char *variable, const char *path);

/* Lets it run, with these variables, each NAME=VALUE, added to its environment. */
void program_release(struct program *program, const strings *environment);

/* Passes on a signal that pt-record got, unless the program got it too. */
void program_signal(struct program *program, int signal);
/* Whether it has ended. Does not wait. */
bool program_reap(struct program *program);
/* Ends it if it is still held. */
void program_close(struct program *program);
