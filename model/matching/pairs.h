/*
 * Whether the messages from one rank to another can be counted off against each other. After a gap
 * they cannot, until the ranks' own counts show a moment at which none was in flight.
 */
#pragma once

#include "model/matching/channels.h"

struct rank {
	s32 number;
	const struct process *process; /* NULL until its first call */
	bool is_recorded; /* some process of the recording has this rank */
	bool is_finished;
	bool has_lost; /* it has had a gap, so the counts of its messages are checked */
	bool is_in_gap;
	VEC(struct pair *) pairs; /* that it is either end of */
	struct map open; /* its operations that have not completed, by serial number */
	struct map posted; /* how many of them are receives, by communicator */
};

struct pair {
	struct rank *from, *to;
	u32 sent, received; /* the latest ordinals that were seen */
	bool is_in_step;
	struct channel_list channels;
};

struct pair *pair_new(struct rank *from, struct rank *to);

/* Each takes an operation, which is then either in its channel or unmatched. */
void pair_send(struct channels *all, struct pair *pair, struct operation *send, u32 ordinal);
/* @misses_posts says that its rank has posted receives that were not seen. */
void pair_receive(struct channels *all, struct pair *pair, struct operation *receive, u32 ordinal,
		  bool misses_posts);

/* Gives up what is in flight. */
void pair_lose_step(struct channels *all, struct pair *pair);
