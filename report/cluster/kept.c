#include "report/cluster/kept.h"

#define STAGGER \
	317 /* near SAMPLE_STRIDE over the golden ratio, which spreads any number of nodes */

struct open_record {
	struct record record;
	u64 index;
};

static void keep(struct kept_stream *k, const struct record *from, const struct record *to)
{
	for (; k->next_sample < k->count + (to - from); k->next_sample += SAMPLE_STRIDE)
		vec_push(&k->samples, from[k->next_sample - k->count].time);
	journal_add(&k->records, from, to - from);
	k->count += to - from;
}

static void note_open(struct kept_stream *k, ticket its, const struct record *r, u64 index)
{
	struct open_record *open = NEW(struct open_record);

	*open = (struct open_record){ *r, index };
	map_put_ptr(&k->open, its, open);
}

static void complete(struct kept_stream *k, struct record rest)
{
	struct open_record *open = map_ptr(&k->open, rest.time);

	map_remove(&k->open, rest.time);
	rest.time = open->record.time;
	rest.row = open->record.row;
	rest.phase = RECORD_WHOLE;
	journal_put(&k->records, open->index, &rest);
	free(open);
}

static int take_records(struct output *self, const struct record *records, size_t count,
			ticket first)
{
	struct kept_stream *k = container_of(self, struct kept_stream, output);
	const struct record *from = records;

	for (const struct record *r = records; r < records + count; r++) {
		bool is_read = !k->types || record_is_read(r, k->types);

		if (likely(is_read && r->phase == RECORD_WHOLE))
			continue;
		if (is_read && r->phase == RECORD_OPEN) {
			note_open(k, first + (r - records), r, k->count + (r - from));
			continue;
		}
		keep(k, from, r);
		from = r + 1;
		if (is_read)
			complete(k, *r);
	}
	keep(k, from, records + count);
	return k->records.store->error ? -1 : 0;
}

void kept_stream_init(struct kept_stream *kept, struct store *store, u32 number)
{
	*kept = (struct kept_stream){ { .write = take_records },
				      journal_of(store, sizeof(struct record)),
				      .next_sample = number * STAGGER % SAMPLE_STRIDE };
}

void kept_stream_free(struct kept_stream *kept)
{
	journal_free(&kept->records);
	vec_free(&kept->samples);
	map_free_all(&kept->open);
}
