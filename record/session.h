/* One recording, from holding the program to the finished file. */
#pragma once

#include "record/options.h"

/*
 * Returns a status as from waitpid(): the program's, unless recording failed. In a parallel job it
 * may also return in a forked process, which recorded the node.
 */
int session_run(const struct record_options *options);
