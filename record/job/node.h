/* The recorder's side of a node that several ranks share: who is there, and when all have gone. */
#pragma once

#include <sys/types.h>

#include "lib/mem.h"

struct job_node {
	int events; /* readable when job_node_serve() has work */
	int listener;
	u32 expected; /* ranks on this node, or 0 if unknown */
	u32 joined;
	VEC(int) links;
	int last; /* the link of the rank that left last, which waits for the file; or -1 */
	u64 empty_since; /* by CLOCK_MONOTONIC */
	off_t forwarded; /* bytes of the recorder's standard error that a rank has been sent */
	struct received_signal {
		int link; /* -1 for the recorder itself */
		u64 at; /* 0 if none has come */
	} received[2]; /* the last SIGUSR1 and SIGUSR2 */
};

/*
 * Makes a forked process the recorder, and detaches it from its rank's session, CPU binding and
 * descriptors. From here on its messages go to a rank, which prints them.
 */
void job_node_open(struct job_node *node, int listener, u32 local_size);

/* What is done for a rank that joins, while its program is still held, and when that has ended. */
struct job_reception {
	void (*add_rank)(void *recording, s32 pid, s32 rank);
	void (*end_rank)(void *recording, s32 pid, s32 rank, int status);
	void *recording;
	const strings *environment; /* to send to the rank */
};

/* Lets ranks join and leave. Returns a signal that a rank passed on, or 0 if there is no more work.
 */
int job_node_serve(struct job_node *node, const struct job_reception *reception);

/* Takes a SIGUSR1 or SIGUSR2 that the recorder got. Returns it, or 0 if a rank just sent it too. */
int job_node_own_signal(struct job_node *node, int signal);

/* Whether all ranks have left, and no other rank is expected. */
bool job_node_is_over(const struct job_node *node);

/* Tells the ranks that still wait whether the recording @failed, and closes their links. */
void job_node_close(struct job_node *node, bool failed);
