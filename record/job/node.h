/* The recorder's side of a node that several ranks share: who is there, and when all have gone. */
#pragma once

#include "record/capture/capture.h"

struct job_node {
	int events; /* to poll; ready when job_node_serve() has work */
	int listener;
	u32 expected, joined; /* ranks; the first is 0 if unknown */
	VEC(int) links;
	int last; /* the link of the rank that left last, which waits for the file; or -1 */
	u64 empty_since; /* by CLOCK_MONOTONIC */
	off_t forwarded; /* bytes of standard error */
	struct received_signal {
		int link; /* -1 for the recorder itself */
		u64 at; /* 0 if none has come */
	} received[2]; /* the last SIGUSR1 and SIGUSR2 */
};

/*
 * Makes a forked process the recorder: free of its rank's session, binding and descriptors. From
 * here on its messages are kept, and handed to a rank.
 */
void job_node_open(struct job_node *node, int listener, u32 local_size);

/* Lets ranks join, with this @environment, and leave. Returns a signal that one got, or 0. */
int job_node_serve(struct job_node *node, struct capture *capture, const strings *environment);

/* Returns a SIGUSR1 or SIGUSR2 that the recorder got, or 0 if a rank has just passed on the same.
 */
int job_node_own_signal(struct job_node *node, int signal);

/* Whether no rank is there, and none is waited for any longer. */
bool job_node_is_over(const struct job_node *node);

/* Lets those go that still wait. */
void job_node_close(struct job_node *node, bool failed);
