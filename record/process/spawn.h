/* Starting other programs, with no shell in between. */
#pragma once

#include <sys/types.h>

#include "lib/mem.h"

/* The file that execvp() would run, or NULL with errno set. The caller frees. */
char *find_program(const char *name);

/* In a child: closes every descriptor above standard error, except @keep. */
void close_others(int keep);

/* Keeps this process and the tools that it starts on a list of CPUs, unless that is NULL. */
int pin_recorder(const char *list);
/* Lets this process run on any CPU, unless it was placed. */
void clear_cpu_affinity(void);

/*
 * Starts a tool with these three descriptors and no others, no blocked signal, and those CPUs or
 * else all. One in the @background has a process group of its own, and gets SIGTERM if pt-record
 * dies.
 */
pid_t spawn(const strings *argv, const int stdio[3], bool background);

/* What a tool prints, or NULL if it fails. It may use the terminal. The caller frees. */
char *output_of(const strings *argv);
/* What a tool prints on both streams, whether it fails or not. Never NULL. The caller frees. */
char *all_output_of(const strings *argv);
