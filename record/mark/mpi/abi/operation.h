/* SPDX-License-Identifier: MIT */
/* Sends and receives as steps, and the requests that stand for operations. */
#pragma once

#include "record/mark/mpi/abi/communicator.h"

/* One half of a message. @peer and @tag are as the program gave them. */
struct half {
	struct communicator *comm; /* NULL if it is not known */
	int peer, tag;
	unsigned flags; /* enum mpi_step_flags */
	uint32_t ordinal; /* of a send */
	uint64_t serial, bytes;
};

static inline uint32_t *sent_to(const struct half *send)
{
	return &exchanged[send->comm->peers[send->peer]].sent;
}

/* Call it just before MPI begins the send, and send_mark() with MPI's result after that. */
static inline void send_begin(struct half *send)
{
	if (!communicator_has(send->comm, send->peer))
		return;
	send->serial = take_serial();
	send->ordinal = count_up(sent_to(send), 1);
}

void send_mark(const struct half *send, int result);

/* The same for a receive. Its serial number is 0 if it can get no message that we would know. */
static inline void receive_begin(struct half *receive)
{
	bool is_known = communicator_has(receive->comm, receive->peer) ||
			(receive->comm && receive->peer == MPI_ANY_SOURCE);

	receive->serial = is_known ? take_serial() : 0;
}

void receive_mark_post(const struct half *receive);
/* Marks what a receive has got. @status is NULL if MPI's cannot be trusted. */
void receive_mark(const struct half *receive, const MPI_Status *status);
/* Marks that it has ended in another way, as a STEP_CANCELLED or a STEP_ABANDONED. */
void receive_give_up(const struct half *receive, enum mpi_step_kind how);
void probe_mark(struct communicator *comm, const MPI_Status *status);

/* A request has a send, a receive, both or a collective. What it lacks has no communicator. */
struct request {
	struct held held;
	struct half send, receive;
	uint64_t collective; /* its serial number, or 0 */
	bool is_unknown; /* its communicator is */
	bool is_persistent, is_active, is_cancelled;
};

/* Keeps a copy of a request under a handle. */
void request_add(const struct request *request, uintptr_t handle, struct handles *table);
/* Removes one that request_add() has made. The caller holds the lock. */
void request_remove(struct request *request, struct handles *table);

extern struct handles requests;
