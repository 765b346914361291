/* Starting other programs, with no shell in between. */
#pragma once

#include <sys/types.h>

#include "lib/mem.h"

/* The file that execvp() would run, or NULL with errno set. The caller frees. */
char *find_program(const char *name);

/* In a child: closes every descriptor above standard error, except @keep. */
void close_others(int keep);

/* Raises this process's limit on descriptors as far as it may. */
void allow_many_files(void);

/*
 * Pins this process, and the tools that it starts, to a @list of CPUs. Does nothing if @list is
 * NULL. Returns -1 after an error.
 */
int pin_recorder(const char *list);
/* Lets this process run on any CPU, unless pin_recorder() has pinned it. */
void clear_cpu_affinity(void);

/*
 * A tool starts with three descriptors and no others, with no signal blocked, and on any CPU unless
 * pt-record is pinned. In the background it has its own process group, and gets SIGTERM if
 * pt-record dies. The child calls @prepare first, and ends if that fails. Returns the pid, or -1.
 */
pid_t spawn_in_background(const strings *argv, const int stdio[3], int (*prepare)(const void *how),
			  const void *how);

/* What a tool prints, or NULL if it fails. It may use the terminal. The caller frees. */
char *output_of(const strings *argv);
/* What a tool prints on both streams, whether it fails or not. Never NULL. The caller frees. */
char *all_output_of(const strings *argv);
