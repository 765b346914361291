/* The signals that reach pt-record itself. */
#pragma once

#include "lib/base.h"

/* Blocks them, and returns a signalfd to read them from. */
int signals_catch(void);
/* The next one that came from outside, or 0. */
int signals_next(int signals);

/* Whether it is one of the two that may pause and resume a recording. */
bool signal_controls_recording(int signal);

/* Whether it is the user's way to say "enough", like Ctrl-C. */
bool signal_stops(int signal);
/* One of those that waits to be read, or 0. */
int signals_pending_stop(void);
