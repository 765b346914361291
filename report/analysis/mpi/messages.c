/* MPI's messages: who sent how much to whom. */
#include "report/analysis/analysis.h"

struct traffic {
	s32 from, to;
	u64 count, bytes, unmatched;
};

struct messages {
	VEC(struct traffic) pairs;
	struct map places; /* in that list, from 1, by the two ranks */
	u64 unmatched_receives;
};

static void count_message(void *state, const struct mpi_message *message)
{
	struct messages *all = state;
	u64 key = key_pair(message->from, message->to);

	if (message->from == NO_ID) {
		all->unmatched_receives++;
		return;
	}
	if (unlikely(!map_get(&all->places, key))) {
		vec_push(&all->pairs, (struct traffic){ message->from, message->to });
		map_put(&all->places, key, all->pairs.n);
	}

	struct traffic *pair = &all->pairs.at[map_get(&all->places, key) - 1];

	pair->count++;
	pair->bytes += message->bytes;
	pair->unmatched += message->is_unmatched;
}

static int by_ranks(const void *pa, const void *pb)
{
	const struct traffic *a = pa, *b = pb;

	return COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	struct messages *all = state;
	struct table *table = tables_add(
		results->tables, (struct table){ "messages", QUESTION_MPI,
						 "Messages from rank to rank", .shown = 4 });
	struct traffic sum = { 0 };

	(void)trace;
	table_add_columns(table, { "from", NULL, UNIT_COUNT }, { "to", NULL, UNIT_COUNT },
			  { "ranks", "Ranks", UNIT_TEXT }, { "count", "Count", UNIT_COUNT },
			  { "bytes", "Bytes", UNIT_COUNT },
			  { "unmatched", "Without a partner", UNIT_COUNT });
	vec_sort(&all->pairs, by_ranks);
	vec_each(pair, &all->pairs) {
		table_add(table, cell_whole((u32)pair->from), cell_whole((u32)pair->to),
			  cell_text(intern_format("%d to %d", pair->from, pair->to)),
			  cell_whole(pair->count), cell_whole(pair->bytes),
			  cell_whole(pair->unmatched));
		sum.count += pair->count;
		sum.unmatched += pair->unmatched;
	}
	table_sort(table, "bytes");

	table = tables_add(results->tables,
			   (struct table){ "matching", QUESTION_MPI, "Sends and receives",
					   .shown = sum.unmatched || all->unmatched_receives });
	table_add_columns(table, { "sends", "Sends", UNIT_COUNT },
			  { "unmatched_sends", "Without a partner", UNIT_COUNT },
			  { "unmatched_receives", "Receives without a partner", UNIT_COUNT });
	if (sum.count || all->unmatched_receives)
		table_add(table, cell_whole(sum.count), cell_whole(sum.unmatched),
			  cell_whole(all->unmatched_receives));
}

static void release(void *state)
{
	struct messages *all = state;

	vec_free(&all->pairs);
	map_free(&all->places);
}

const struct analysis analysis_messages = {
	.name = "messages",
	.gives = GIVES_TABLES,
	.needs = NEED(MPI),
	.state_size = sizeof(struct messages),
	.on = { .mpi_message = count_message },
	.finish = finish,
	.close = release,
};
