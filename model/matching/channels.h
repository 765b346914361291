/*
 * MPI's rule of matching. A channel is a communicator, a sender, a receiver and a tag. Its nth
 * message goes to the nth receive that gets one of its messages, in the order in which they were
 * posted. So a receive that has completed waits until every earlier receive that fits has too.
 */
#pragma once

#include "lib/heap.h"
#include "model/matching/operation.h"

/* The channels from one rank to another that have something in flight. */
LIST_HEAD(channel_list, channel);

struct channels {
	struct match_listener *listener;
	struct map by_key;
	struct map posted; /* the receives that have not completed, in a line for each envelope */
	struct channel_list unused;
	struct spares lines;
};

/* @list is that of the operation's two ranks. */
void channels_add_send(struct channels *all, struct channel_list *list, struct operation *send);
/* Takes a receive that has completed, or a probe. */
void channels_add_receive(struct channels *all, struct channel_list *list,
			  struct operation *receive);
/* Takes a send that has no partner yet out of its channel. */
void channels_cancel_send(struct channels *all, struct operation *send);
/* Gives up all that is in flight between two ranks, as unmatched. */
void channels_flush(struct channels *all, struct channel_list *list);

void channels_post(struct channels *all, struct operation *receive);
/* Call it before the envelope of a posted receive changes, and channels_wake() after that. */
void channels_unpost(struct channels *all, struct operation *receive);
/* Goes on matching in the channels with these keys, which a posted receive has held up. */
void channels_wake(struct channels *all, const u64 *keys, size_t count);

/* Nothing may be in flight. */
void channels_free(struct channels *all);
