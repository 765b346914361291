/*
 * A context owns what every layer uses and none could sensibly pass down by hand: interned strings,
 * diagnostics, mappings, output files and helper threads. Each conversion has its own, so several
 * can run at once. A thread works for one context at a time, its current one.
 */
#pragma once

#include "lib/atomic_file.h"
#include "lib/diag.h"
#include "lib/map.h"
#include "lib/mapping.h"
#include "lib/pool.h"

struct context {
	struct map strings; /* by hash; only the thread that entered the context may intern */
	struct diag diag;
	struct mappings mappings;
	struct atomic_files atomic_files;
	struct pool pool;
	struct context *outer; /* whose work it does a part of, or NULL */
};

/* Messages begin with @program and go to @messages. The context must not move after this. */
void context_init(struct context *context, const char *program, FILE *messages);
/* Frees the strings. Mappings, files and threads have been closed by those who opened them. */
void context_free(struct context *context);

/* Makes @context the calling thread's current one, and returns the one before, which may be NULL.
 */
struct context *context_enter(struct context *context);
struct context *context_current(void);

/*
 * Like pthread_create(), for a thread that works for the current context. The thread takes no
 * signal that asks the process to end, so that its starter can put those off while it publishes
 * files.
 */
int context_start_thread(pthread_t *thread, void (*run)(void *arg), void *arg);
