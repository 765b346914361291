/* Where the readings of one kind go: to the side data, or under --flight to bounded memory. */
#pragma once

#include "record/files/output.h"

struct store {
	struct output *output;
	enum side_type type;
	bool keeps_latest; /* only the latest records are kept, and written by store_finish() */
	buffer payload; /* of the record that is being made */
	buffer older, newer; /* whole records that are kept */
};

static inline void store_add(struct store *store, const void *data, size_t size)
{
	buffer_add(&store->payload, data, size);
}

/* Makes a record of what was added since the last call, if anything was. */
void store_end_record(struct store *store);
/* Writes the records that were kept. */
void store_finish(struct store *store);
void store_free(struct store *store);
