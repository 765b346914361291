#include "decode/perf/runs.h"

#include "lib/diag.h"

#define RUNS_LIMIT (16 << 20)
#define BACKWARD_RUN (64 * KIB) /* at most, since such a run is copied to be reversed */

struct run_cursor {
	struct cursor cursor;
	struct parsed now;
	struct parser *parser;
	struct run run; /* what is left of it */
	const u8 *noted; /* progress has been noted up to here */
	size_t step; /* how many bytes are read before progress is noted again */
	u8 reversed[]; /* a backward run's records, the oldest first */
};

static inline bool continues(const struct runs *runs, struct heap_entry key, bool backward)
{
	if (likely(!backward && !runs->growing->backward))
		return !heap_before(key, runs->last);
	return backward && runs->growing->backward && key.rank == runs->last.rank &&
	       key.time <= runs->last.time && runs->growing->records.size < BACKWARD_RUN;
}

int runs_add(struct runs *runs, struct segment *segment, const u8 *record,
	     const struct parsed *parsed, const char *input)
{
	struct heap_entry key = { parsed->event.time, rank_of(RANK_RECORD, parsed->event.cpu, 0) };
	bool backward = record_is_backward(parsed);

	if (unlikely(!runs->growing || runs->growing->segment != segment ||
		     !continues(runs, key, backward))) {
		u64 order = backward ? RUNS_LIMIT - runs->list.n : runs->list.n;

		if (runs->list.n == RUNS_LIMIT)
			return fail(
				"%s is past the limit of %d stretches of records in time order\n"
				"  Record with larger buffers (-m), or for a shorter time.",
				input, RUNS_LIMIT);
		vec_push(&runs->list, (struct run){ key.time, key.rank | order, segment,
						    bytes_at(record, 0), backward });
		runs->growing = vec_last(&runs->list);
	}
	runs->growing->records.size = record + record_size(record) - runs->growing->records.at;
	if (unlikely(backward))
		runs->growing->time = key.time;
	runs->last = key;
	return 0;
}

static int by_start(const void *pa, const void *pb)
{
	const struct run *a = pa, *b = pb;

	return COMPARE(a->time, b->time) ?: COMPARE(a->rank, b->rank);
}

u64 runs_finish(struct runs *runs)
{
	u64 size = 0;

	runs_break(runs);
	vec_sort(&runs->list, by_start);
	vec_each(run, &runs->list)
		size += run->records.size;
	return size;
}

static void note_progress(struct run_cursor *c)
{
	size_t size = c->run.records.at - c->noted;

	if (!c->run.backward)
		mapping_consumed(&c->run.segment->mapping, c->noted, size);
	c->parser->source->done += size;
	c->noted += size;
}

static bool advance(struct cursor *self)
{
	struct run_cursor *c = container_of(self, struct run_cursor, cursor);
	struct bytes *rest = &c->run.records;

	if (unlikely((size_t)(rest->at - c->noted) >= c->step))
		note_progress(c);
	while (rest->size >= RECORD_HEADER) {
		const u8 *record = take(rest, MAX(record_size(rest->at), RECORD_HEADER)).at;

		record_prefetch(record);
		if (!rest->overrun && record_type(record) < PERF_RECORD_USER_TYPE_START &&
		    perf_parse(c->parser, record, &c->now) == PARSED_EVENT) {
			self->rank = rank_of(RANK_RECORD, c->now.event.cpu, (u32)c->run.rank);
			self->is_group_read = c->now.counters.size;
			return true;
		}
	}
	note_progress(c);
	return false;
}

static void reverse(struct run_cursor *c)
{
	struct bytes rest = c->run.records;

	c->noted = c->run.records.at = c->reversed;
	mapping_consumed(&c->run.segment->mapping, rest.at, rest.size);
	while (rest.size >= RECORD_HEADER) {
		struct bytes record = take(&rest, MAX(record_size(rest.at), RECORD_HEADER));

		bytes_copy(c->reversed + rest.size, record.size, record);
	}
}

void runs_open_next(struct runs *runs, struct parser *parser, heap *cursors)
{
	const struct run *run = &runs->list.at[runs->next++];
	struct run_cursor *c = xcalloc(1, sizeof(*c) + (run->backward ? run->records.size : 0));

	c->cursor = (struct cursor){ advance, &c->now.event };
	c->parser = parser;
	c->run = *run;
	c->step = mapping_step();
	c->noted = run->records.at;
	if (run->backward)
		reverse(c);
	cursors_add(cursors, &c->cursor);
}

void runs_free(struct runs *runs)
{
	vec_free(&runs->list);
}
