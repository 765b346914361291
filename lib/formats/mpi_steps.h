/* SPDX-License-Identifier: MIT */
/*
 * What the marks of --mpi say about a call's arguments. Each is a step, which lies between the
 * call's two marks and has the time of the first. Like all of marks.h, this only grows.
 */
#pragma once

#include <stdbool.h>

#include "lib/formats/marks.h"

/*
 * Sends, receives and collectives are operations. A process gives them serial numbers as it begins
 * them. Peers are ranks in MPI_COMM_WORLD; roots and sources are ranks in the communicator.
 */
enum mpi_step_kind {
	STEP_SEND = 1,
	STEP_POST, /* of a receive, whose peer and tag may be STEP_ANY */
	STEP_RECEIVED,
	STEP_PROBED, /* it saw the message that a receive with this serial number would get */
	STEP_DONE, /* a send or a collective that is not blocking has completed */
	STEP_FREED, /* nobody will ask whether it has */
	STEP_CANCELLED,
	STEP_ABANDONED, /* a receive may take a message, and nobody will know which */
	STEP_COLLECTIVE, /* peer: the root; tag: its number on the communicator; ordinal: shape */
	STEP_VOLUME, /* bytes: what the collective receives */
	STEP_SOURCE, /* peer: a neighbour that the collective receives from */
	STEP_UNKNOWN, /* the call does something that no step describes */
	STEP_KINDS,
};

enum mpi_step_flags {
	STEP_BLOCKING = 1, /* the operation begins and completes within this call */
	STEP_SYNCHRONOUS = 2, /* a send that always waits for its receive */
	STEP_BUFFERED = 4, /* one that never does */
	STEP_SYMMETRIC =
		8, /* a collective that receives as much as it sends, so no volume follows */
};

/* Whose data a member of a collective needs. */
enum mpi_shape {
	SHAPE_ALL,
	SHAPE_FROM_ROOT,
	SHAPE_TO_ROOT,
	SHAPE_LOWER_RANKS,
	SHAPE_NEIGHBOURS,
	SHAPES,
};

#define STEP_ANY (-1)
#define STEP_ANY_SIZE UINT64_MAX
#define STEP_ORDINAL_MASK 0xfffff
#define STEP_OPEN_LIMIT 0xfff

struct mpi_step {
	uint8_t kind, flags;
	uint16_t open; /* how many other receives are still posted on the communicator */
	uint32_t communicator; /* the process's own number for it */
	int32_t peer, tag;
	/* How many messages the process has now sent to the peer, or received from it. */
	uint32_t ordinal;
	uint64_t serial, bytes;
};

#define STEP_NARROW_PEER_BITS 22
#define STEP_NARROW_PEERS (1 << STEP_NARROW_PEER_BITS)

/*
 * Fills in a mark's head and its further words. A step without a communicator has none. A narrow
 * step has two, of which the first holds the bytes, the communicator and the peer. Any other has
 * three.
 */
static inline void mpi_step_pack(const struct mpi_step *step, uint64_t *words)
{
	uint64_t id = (step->serial << 8 | step->flags << 4 | step->kind);
	uint32_t place = (uint32_t)step->peer - STEP_ANY;
	uint64_t narrow = (uint64_t)step->communicator << STEP_NARROW_PEER_BITS | place;
	bool is_narrow = place < STEP_NARROW_PEERS && (narrow | step->bytes) <= UINT32_MAX;

	words[0] = mark_head(MARK_MPI, step->communicator ? 3 - is_narrow : 0, 0, id);
	words[1] = is_narrow ? step->bytes << 32 | narrow
			     : (uint64_t)step->communicator << 32 | (uint32_t)step->peer;
	words[2] = (uint64_t)(uint32_t)step->tag << 32 | (uint64_t)step->open << 20 |
		   (step->ordinal & STEP_ORDINAL_MASK);
	words[3] = step->bytes;
}

static inline struct mpi_step mpi_step_unpack(const unsigned long long *words)
{
	struct mpi_step step = {
		.kind = words[0] & 15,
		.flags = words[0] >> 4 & 15,
		.serial = (words[0] & MARK_ID_MASK) >> 8,
		.communicator = words[1] >> 32,
		.peer = (int32_t)words[1],
		.tag = (int32_t)(words[2] >> 32),
		.open = words[2] >> 20 & STEP_OPEN_LIMIT,
		.ordinal = words[2] & STEP_ORDINAL_MASK,
		.bytes = words[3],
	};

	if (mark_extra(words[0]) == 2) {
		step.bytes = words[1] >> 32;
		step.communicator = (uint32_t)words[1] >> STEP_NARROW_PEER_BITS;
		step.peer = (int32_t)(words[1] % STEP_NARROW_PEERS) + STEP_ANY;
	}
	return step;
}

/* The bits of marks_control's mpi_started. */
enum mpi_start {
	MPI_SEEN = 1,
	MPI_NOT_KNOWN = 2, /* no library fits its ABI, so there are no steps */
};
