/*
 * What needs all nodes at once: MPI's steps for the clocks, and what views pass to view_relay().
 * Each node keeps them in journals, which the root then reads in time order.
 */
#pragma once

#include "report/cluster/journal.h"
#include "report/pass/pass.h"

/* Returns a journal with a source's steps of MPI, which may be none. */
struct journal steps_keep(const struct source *source, struct store *store);
/* Reads such a journal on the root, whose outline of the source's node is @node. */
struct step_reader *steps_read(const struct journal *journal, const struct node *node);

struct kept_relay {
	struct relay relay;
	struct pass *pass;
	struct journal journal;
};

/* Makes the pass's model one whose node is converted apart. */
void relay_open(struct kept_relay *relay, struct pass *pass, struct store *store);

/*
 * Gives the root's views what all nodes have relayed, and lets them draw what is due up to @end.
 * @journals has one for each of the model's nodes. In the root's stream, an ANNOTATION_RELAYED
 * follows what belongs in the place of each one in the nodes' streams.
 */
void relays_take(struct model *whole, const struct journal *const *journals, u64 end);
