/* What perf prints, without the lines that it prints on every run. */
#pragma once

#include "lib/mem.h"

/* Appends the lines of @log that a user should see, each after "\n  ". @log is changed. */
void perf_messages_sift(char *log, buffer *out);
