/* SPDX-License-Identifier: MIT */
/*
 * What is known of each communicator. Its members work out one id for it without a word to each
 * other: from the id of its parent, how many that has had before, and who the members are.
 */
#pragma once

#include "record/mark/mpi/abi/abi.h"
#include "record/mark/mpi/abi/handles.h"

struct communicator {
	struct held held;
	uint64_t id;
	uint32_t number; /* this process's own for it */
	int rank, size; /* in its own group */
	int place, members; /* among the ranks of both groups */
	int n_peers;
	bool is_inter;

	uint32_t users; /* its handle, and its requests */
	uint32_t collectives, open_receives;
	struct neighbours *neighbours; /* NULL until a collective needs them */
	int peers[]; /* the rank in MPI_COMM_WORLD of each that it can send to */
};

/* How many messages this process has exchanged with each rank of MPI_COMM_WORLD. */
extern struct exchanged {
	uint32_t sent, received;
} * exchanged;

/* Returns NULL if it is not known, or has members outside MPI_COMM_WORLD. */
struct communicator *communicator_of(MPI_Comm handle);

/* Adds a communicator that all members of @parent have made together. Returns NULL on failure. */
struct communicator *communicator_add_child(struct communicator *parent, MPI_Comm handle);
/* The same for a duplicate of @parent, about which MPI cannot be asked yet. */
void communicator_add_copy(struct communicator *parent, MPI_Comm handle);
/* The same for one that only its own members have made. They all give the same @key. */
struct communicator *communicator_add(uint64_t key, MPI_Comm handle);

/* Call it once MPI has freed the communicator that had a handle at the serial number @then. */
void communicator_forget(MPI_Comm handle, uint64_t then);
void communicator_release(struct communicator *comm);

static inline struct communicator *communicator_hold(struct communicator *comm)
{
	if (comm)
		count_up(&comm->users, 1);
	return comm;
}

static inline bool communicator_has(const struct communicator *comm, int peer)
{
	return comm && peer >= 0 && peer < comm->n_peers;
}

uint64_t hash_more(uint64_t hash, uint64_t word);
