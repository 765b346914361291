/* An output that keeps a timeline's stream in a journal, with every state and arrow complete. */
#pragma once

#include "lib/map.h"
#include "model/timeline/stream.h"
#include "report/cluster/journal.h"

#define SAMPLE_STRIDE 512 /* records */

typedef VEC(u64) time_list;

struct kept_stream {
	struct output output;
	struct journal records;
	time_list samples; /* the time of one record in every SAMPLE_STRIDE */
	u64 count, next_sample;
	struct map open; /* a struct open_record by ticket */
	const u8 *types; /* as in struct output: all else is left out */
};

/* Nodes that keep step would take all their samples at the same times, but for their @number. */
void kept_stream_init(struct kept_stream *kept, struct store *store, u32 number);
void kept_stream_free(struct kept_stream *kept);

/* Whether an output with these types reads a record. */
static inline bool record_is_read(const struct record *r, const u8 *types)
{
	if (r->kind == RECORD_EVENT)
		return types[r->type % TYPE_SLOTS];
	return r->kind != RECORD_ARROW && r->kind != RECORD_VOID;
}
