/* One recording, from holding the program to the finished file. */
#pragma once

#include "record/options.h"

/* Returns a status as from waitpid(): the program's, unless recording failed. */
int session_run(const struct record_options *options);
