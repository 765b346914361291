/* The user's program. It is forked before anything else changes, and held until perf is ready. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "lib/mem.h"

struct program {
	pid_t pid; /* 0 if there is none, and once it is reaped */
	int status; /* as from waitpid() */
	int gate; /* a socket on which the program waits before exec */
	int witness; /* a socket to the process that tells which signals went to the whole group */
};

#define NO_PROGRAM ((struct program){ .gate = -1, .witness = -1 })

/*
 * Forks the process that will run @command, unless that is NULL. Returns 0, or after reporting why
 * the command cannot run, the exit status that a shell would give.
 */
int program_hold(struct program *program, const char *const *command);

/* Adds a @variable that lists paths, with @path ahead of the paths that it has now. */
void environment_put_first(strings *environment, const char *variable, const char *path);

/* Lets the program run, with these variables, each NAME=VALUE, added to its environment. */
void program_release(struct program *program, const strings *environment);

/* Passes on a signal that pt-record got, unless the program got it too. */
void program_signal(struct program *program, int signal);
/* Whether the program has ended, and then sets its status. It stays a zombie until it is reaped. */
bool program_has_ended(struct program *program);
/* If the program is in the midst of its exit, waits a while for it to end. */
void program_await_exit(struct program *program);
/* Call it once the program has ended. */
void program_reap(struct program *program);
/* Closes the sockets, which ends a program that is still held. */
void program_close(struct program *program);
