/*
 * Messages on stderr. The first line names the file and the cause; each further line begins with
 * two spaces and gives the way out. Any other control character is shown escaped.
 */
#pragma once

#include "lib/base.h"

enum {
	EXIT_USAGE = 2
};

extern const char *diag_program;
extern bool diag_muted; /* but for errors */

void diag_error(const char *format, ...) PRINTF(1, 2);
void diag_warn(const char *format, ...) PRINTF(1, 2);
void diag_note(const char *format, ...) PRINTF(1, 2);

/* Reports an error and yields -1: `return fail(...)`. */
#define fail(...) (diag_error(__VA_ARGS__), -1)

/* Draws a progress bar, if stderr is a terminal and the work has been going on for a while. */
void diag_progress(const char *what, u64 done, u64 total);
/* Removes the bar. Every message does so too. */
void diag_progress_end(void);
