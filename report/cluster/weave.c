#include "report/cluster/weave.h"

#include "lib/heap.h"

/* Adds the records of the reader's block that are before @end. Returns false if one is not. */
static bool take_block(struct cutter *cutter, u64 end)
{
	struct journal_reader *reader = &cutter->reader;
	const struct record *from = (const void *)(reader->block.at + reader->taken);
	size_t most = (reader->block.n - reader->taken) / sizeof(*from), count = 0;

	vec_reserve(&cutter->records, most);
	for (struct record *to = cutter->records.at + cutter->records.n;
	     count < most && from[count].time < end; count++) {
		to[count] = from[count];
		if (cutter->numbers)
			renumber(cutter->numbers, &to[count]);
	}
	cutter->records.n += count;
	reader->taken += count * sizeof(*from);
	return count == most;
}

void cutter_cut(struct cutter *cutter, const u64 *ends, size_t count)
{
	struct journal_reader *reader = &cutter->reader;
	size_t *lengths = xcalloc(count + 1, sizeof(*lengths));

	cutter->records.n = cutter->runs.n = 0;
	for (size_t i = 0; i < count; i++) {
		while ((reader->taken < reader->block.n || journal_load(reader)) &&
		       take_block(cutter, ends[i]))
			continue;
		lengths[i + 1] = cutter->records.n;
	}
	for (size_t i = 0; cutter->records.n && i < count; i++)
		vec_push(&cutter->runs,
			 (struct run){ cutter->records.at + lengths[i],
				       cutter->records.at + lengths[i + 1], cutter->node });
	free(lengths);
}

void cutter_free(struct cutter *cutter)
{
	journal_reader_free(&cutter->reader);
	vec_free(&cutter->records);
	vec_free(&cutter->runs);
}

static inline bool is_place(const struct record *r)
{
	return r->kind == RECORD_ANNOTATION && r->what == ANNOTATION_RELAYED;
}

/* Copies the root's records before @time, up to its next mark of a place. Returns the new end. */
static struct record *take_from_root(struct record *out, struct run *root, u64 time)
{
	while (root->at < root->end && root->at->time < time && !is_place(root->at++))
		*out++ = root->at[-1];
	return out;
}

static struct record *catch_up_with(struct record *out, struct run *root, u64 time)
{
	while (root->at < root->end && root->at->time < time)
		out = take_from_root(out, root, time);
	return out;
}

void weave(const run_list *runs, record_list *merged)
{
	struct run root = { 0 };
	heap order = { 0 };
	size_t count = 0;

	vec_each(run, runs) {
		count += run->end - run->at;
		if (run->node == ROOT_RUN)
			root = *run;
		else
			heap_push(&order, (struct heap_entry){ run->at->time, run->node, run });
	}
	merged->n = 0;
	if (!count)
		return;
	vec_reserve(merged, count);

	struct record *out = merged->at;

	while (order.n) {
		struct heap_entry first = *order.at;
		struct run *run = first.item;

		out = catch_up_with(out, &root, first.time);
		for (; run->at < run->end && run->at->time == first.time; run->at++)
			if (unlikely(is_place(run->at)))
				out = take_from_root(out, &root, first.time + 1);
			else
				*out++ = *run->at;
		if (run->at == run->end) {
			heap_pop(&order);
			continue;
		}
		first.time = run->at->time;
		heap_replace(&order, first);
	}
	merged->n = catch_up_with(out, &root, U64_MAX) - merged->at;
	vec_free(&order);
}
