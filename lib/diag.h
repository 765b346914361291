/*
 * Messages for the user. The first line names the file and the cause; each further line begins with
 * two spaces and gives the way out. Any other control character is shown escaped.
 */
#pragma once

#include <stdatomic.h>
#include <stdio.h>

#include "lib/base.h"

enum {
	EXIT_USAGE = 2
};

/* Where a context's messages go. */
struct diag {
	const char *program; /* begins each message */
	FILE *stream;
	void (*end_job)(void); /* after a fatal error, ends the other processes too; or NULL */
	atomic_int ending_thread; /* the first that has had a fatal error, or 0 */
	bool muted; /* only errors are shown */
	bool quiet; /* notes are not */
	atomic_bool bar_shown;
	u64 bar_due; /* when the progress bar is next drawn; 0 before its first call */
};

const char *diag_program(void);

void diag_error(const char *format, ...) PRINTF(1, 2);
void diag_warn(const char *format, ...) PRINTF(1, 2);
void diag_note(const char *format, ...) PRINTF(1, 2);

/* Reports an error, past any context that collects messages, and ends the process at once. */
_Noreturn void diag_fatal(const char *format, ...) PRINTF(1, 2);

/* Reports an error and yields -1: `return fail(...)`. */
#define fail(...) (diag_error(__VA_ARGS__), -1)

/* Draws a progress bar, if messages go to a terminal and the work has been going on for a while. */
void diag_progress(const char *what, u64 done, u64 total);
/* Removes the bar. Every message does so too. */
void diag_progress_end(void);
