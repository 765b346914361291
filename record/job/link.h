/*
 * How the ranks of a node find their one recorder, and talk to it. The socket has an abstract name:
 * only one process can bind it, only this node sees it, and it disappears when its holder dies.
 */
#pragma once

#include "lib/base.h"

/* A packet is one of these bytes, followed by a text. */
enum link_packet {
	LINK_CLOSED, /* never sent: the peer has gone */

	/* From a rank. */
	LINK_JOIN, /* "PID RANK" of its held program */
	LINK_SIGNAL, /* "NUMBER TIME" of a SIGUSR1 or SIGUSR2, by CLOCK_MONOTONIC */
	LINK_LEAVE, /* "PID RANK STATUS" of its program, which has ended and is not yet reaped */

	/* From the recorder. LINK_DONE or LINK_FAILED answers each LINK_JOIN and LINK_LEAVE. */
	LINK_MESSAGE, /* for the rank's standard error */
	LINK_VARIABLE, /* for the program's environment */
	LINK_DONE,
	LINK_FAILED,
};

/*
 * Connects to the recorder for this job and this -o pattern. Returns the connection, or -1 after
 * saying why not. The first rank to come also gets a @listener, and must start the recorder on it.
 * For the other ranks, @listener is -1.
 */
int link_open(const char *job_key, const char *output, int *listener);
/* The next connection from this same user, or -1. Does not wait. */
int link_accept(int listener);

/* Returns whether the packet was sent. A rank waits for room, but the recorder does not. */
bool link_send(int link, enum link_packet kind, const char *text);
/* Waits for a packet. The caller frees the @text. */
enum link_packet link_receive(int link, char **text);
