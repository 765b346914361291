#include "record/accounts/store.h"

#define KEPT_BYTES MIB /* at least so much of the latest is kept, and about twice that at most */

void store_end_record(struct store *store)
{
	if (!store->payload.n)
		return;
	if (store->newer.n >= KEPT_BYTES) {
		vec_free(&store->older);
		store->older = store->newer;
		store->newer = (buffer){ 0 };
	}
	if (store->keeps_latest)
		side_add(&store->newer, store->type, store->payload.at, store->payload.n);
	else
		output_add(store->output, store->type, store->payload.at, store->payload.n);
	store->payload.n = 0;
}

static void write_kept(struct output *output, buffer *kept)
{
	struct bytes records = bytes_at(kept->at, kept->n), payload;

	for (u32 type; side_next(&records, &type, &payload);)
		output_add(output, type, payload.at, payload.size);
	kept->n = 0;
}

void store_finish(struct store *store)
{
	write_kept(store->output, &store->older);
	write_kept(store->output, &store->newer);
}

void store_free(struct store *store)
{
	vec_free(&store->payload);
	vec_free(&store->older);
	vec_free(&store->newer);
}
