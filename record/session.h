/* One recording, from holding the program to the finished file. */
#pragma once

#include "record/options.h"

/* Returns a status as from waitpid(): the program's, unless recording failed. In a parallel
 * job it may return twice, the second time in the process that recorded the node. */
int session_run(struct record_options *options);
