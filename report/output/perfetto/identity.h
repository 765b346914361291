/*
 * The numbers and names by which Perfetto knows threads. All nodes are one machine to it, since its
 * viewer v47 fails on a trace of several. So an id that an earlier node has is raised by a round
 * sum.
 */
#pragma once

#include "model/model.h"
#include "report/output/perfetto/packet.h"

#define NODE_STEP 10000000 /* above the kernel's highest pid */
#define PERFETTO_NODES (INT32_MAX / NODE_STEP)

struct identity {
	const struct thread *thread;
	const char *name;
	u32 tid, pid, parent;
};

struct identities {
	struct map first_nodes; /* by id: the number of the first node that has it */
};

/* Call it for the nodes in their order. The thread's node is among the first PERFETTO_NODES. */
struct identity identity_of(struct identities *all, const struct thread *thread);
/* Appends a packet that tells of the thread and its process. */
void identity_announce(const struct identity *identity, u64 time, buffer *out);
