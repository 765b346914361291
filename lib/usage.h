/* What both commands do with a command line. Each function returns the status to exit with. */
#pragma once

#include "lib/diag.h"

#define OPTIONS_OK (-1) /* in place of a status: carry on */

#define usage_error(...) (diag_error(__VA_ARGS__), EXIT_USAGE)

/* For getopt_long()'s '?' and ':'. */
int usage_bad_option(int option, char **argv);
int usage_print(const char *text);
int usage_version(void);
/* Fails if standard output could not be written. */
int usage_flush(void);
