/* The signals that reach pt-record itself. */
#pragma once

#include "lib/base.h"

/* Blocks all but job control's signals and faults, and returns a signalfd to read them from. */
int signals_catch(void);
/* The next signal that another process or the terminal sent, or 0. Does not wait. */
int signals_next(int signals);

/* Whether @signal is SIGUSR1 or SIGUSR2, which may pause and resume a recording. */
bool signal_controls_recording(int signal);

/* Whether @signal asks pt-record to stop, as Ctrl-C does. */
bool signal_stops(int signal);
/* A pending signal that asks pt-record to stop, or 0. The signal stays pending. */
int signals_pending_stop(void);
