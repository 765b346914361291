/*
 * Each node numbers its own labels, tracks, names, stacks and workers. The root joins those of all
 * nodes, in their order, and tells each how to renumber its records.
 */
#pragma once

#include "lib/wire.h"
#include "model/stacks.h"

struct track_numbers {
	u32 own_type, type;
	u64 base; /* is added to each value but 0 */
	id_list values; /* by the node's own; a value past the end stays */
};

/* All zeros changes nothing. */
struct renumbering {
	VEC(struct track_numbers) tracks; /* those that change */
	id_list names, stacks; /* by the node's own id */
	u32 workers; /* how many the nodes before it have */
	struct map by_type; /* made when it is carried to its node */
};

/* The two ends of a node's report. The root adds all to its model, and fills in @numbers. */
void labels_tell(struct wire *w, struct model *node_model);
void labels_join(struct wire *w, struct model *whole, struct renumbering *numbers);

void renumbering_carry(struct wire *w, struct renumbering *numbers);
void renumbering_free(struct renumbering *numbers);

void renumber_annotation(const struct renumbering *numbers, struct record *r);

static inline void renumber(const struct renumbering *numbers, struct record *r)
{
	if (r->kind == RECORD_ANNOTATION)
		renumber_annotation(numbers, r);
	if (r->kind != RECORD_EVENT)
		return;

	const struct track_numbers *track = map_ptr(&numbers->by_type, r->type);

	if (!track)
		return;
	r->type = track->type;
	if (r->value < track->values.n)
		r->value = track->values.at[r->value];
	else if (r->value)
		r->value += track->base;
}
