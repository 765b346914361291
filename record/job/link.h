/*
 * How the ranks of a node find their one recorder, and talk to it. The socket has an abstract name:
 * only one process can bind that, only this node sees it, and it goes when its holder dies.
 */
#pragma once

#include "record/options.h"

/* Each packet is one of these, and a text. */
enum link_packet {
	LINK_CLOSED,

	/* From a rank. */
	LINK_JOIN, /* the pid of its held program, and its rank */
	LINK_SIGNAL, /* the number of one that steers, and when it came by CLOCK_MONOTONIC */
	LINK_LEAVE,

	/* From the recorder. The last two answer LINK_JOIN and LINK_LEAVE. */
	LINK_MESSAGE, /* for the user */
	LINK_VARIABLE, /* for the program */
	LINK_DONE,
	LINK_FAILED,
};

/*
 * Returns a connection, or -1 after saying why not. The first to come also gets a @listener, and
 * has to start the recorder on it; for the others that is -1.
 */
int link_open(const struct record_options *options, int *listener);
/* The next connection of this same user, or -1. Does not wait. */
int link_accept(int listener);

/* Returns whether it went. A rank waits for room, and the recorder does not. */
bool link_send(int link, enum link_packet kind, const char *text);
/* Waits for a packet. The caller frees the @text. */
enum link_packet link_receive(int link, char **text);
