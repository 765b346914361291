#include "decode/perf/runs.h"

#include "lib/diag.h"

#define RUNS_LIMIT (16 << 20)
#define BACKWARD_RUN (64 * KIB) /* at most, since such a run is copied to be reversed */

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
	struct stretch own = stretch_of(segment, record);

	if (unlikely(!runs->growing || runs->growing->records.segment != segment ||
		     !continues(runs, key, backward))) {
		u64 order = backward ? RUNS_LIMIT - runs->list.n : runs->list.n;

		if (runs->list.n == RUNS_LIMIT)
			return fail(
				"%s is past the limit of %d stretches of records in time order\n"
				"  Record with larger buffers (-m), or for a shorter time.",
				input, RUNS_LIMIT);
		vec_push(&runs->list, (struct run){ key.time, key.rank | order, own, backward });
		runs->growing = vec_last(&runs->list);
	}
	runs->growing->records.size = own.place + own.size - runs->growing->records.place;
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
	vec_each(run, &runs->list) {
		stretch_claim(run->records);
		size += run->records.size;
	}
	return size;
}

static ALWAYS_INLINE bool take_event(struct run_cursor *c, const u8 *record)
{
	if (record_type(record) >= PERF_RECORD_USER_TYPE_START ||
	    perf_parse(c->parser, record, &c->now) != PARSED_EVENT)
		return false;
	c->cursor.rank = rank_of(RANK_RECORD, c->now.event.cpu, c->order);
	c->cursor.is_group_read = c->now.counters.size;
	return true;
}

static void check_all_read(const struct run_cursor *c)
{
	struct source *source = c->parser->source;

	if (!c->reader.left.size || c->runs->has_unread)
		return;
	diag_warn("%s: some records could not be read a second time, and are left out\n"
		  "  Convert it once nothing else writes to it.",
		  source->name);
	c->runs->has_unread = source->damaged = true;
}

static bool advance(struct cursor *self)
{
	struct run_cursor *c = container_of(self, struct run_cursor, cursor);

	for (const u8 *record; (record = stretch_next(&c->reader));)
		if (take_event(c, record))
			return true;
	check_all_read(c);
	return false;
}

static bool advance_reversed(struct cursor *self)
{
	struct run_cursor *c = container_of(self, struct run_cursor, cursor);

	while (c->rest.size)
		if (take_event(c, take(&c->rest, record_size(c->rest.at)).at))
			return true;
	return false;
}

static void reverse(struct run_cursor *c)
{
	u8 *end = c->reversed + c->reader.left.size, *at = end;

	for (const u8 *record; (record = stretch_next(&c->reader));) {
		at -= record_size(record);
		memcpy(at, record, record_size(record));
	}
	check_all_read(c);
	c->rest = bytes_at(at, end - at);
	c->cursor.advance = advance_reversed;
}

void runs_open_next(struct runs *runs, struct parser *parser, heap *cursors)
{
	const struct run *run = &runs->list.at[runs->next++];
	struct run_cursor *c = xcalloc(1, sizeof(*c) + (run->backward ? run->records.size : 0));

	c->cursor = (struct cursor){ advance, &c->now.event, .is_run = true };
	c->parser = parser;
	c->runs = runs;
	c->order = (u32)run->rank;
	c->reader = stretch_read(run->records, &parser->source->done);
	if (run->backward)
		reverse(c);
	cursors_add(cursors, &c->cursor);
}

void runs_free(struct runs *runs)
{
	vec_free(&runs->list);
}
