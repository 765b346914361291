/* The second pass: sorted runs of records, PT and gaps, merged in place. */
#include "decode/perf/parse.h"

struct run_cursor {
	struct cursor cursor;
	struct run run; /* what is left of it */
	const u8 *noted;
	u8 turned[]; /* a backward run's records, the oldest first */
};

static void note_progress(struct perf_input *in, struct run_cursor *c)
{
	size_t size = c->run.records.at - c->noted;

	if (!c->run.backward)
		mapping_consumed(&c->run.segment->mapping, c->noted, size);
	in->source.done += size;
	c->noted += size;
}

static bool advance_run(struct cursor *self, struct perf_input *in)
{
	struct run_cursor *c = container_of(self, struct run_cursor, cursor);
	struct bytes *rest = &c->run.records;

	if (unlikely((size_t)(rest->at - c->noted) >= mapping_step()))
		note_progress(in, c);
	while (rest->size >= RECORD_HEADER) {
		const u8 *record = take(rest, MAX(record_size(rest->at), RECORD_HEADER)).at;

		record_prefetch(record);
		if (!rest->overrun && record_type(record) < PERF_RECORD_USER_TYPE_START &&
		    perf_parse(in, record, &self->now) == PARSED_EVENT) {
			self->rank = rank_of(RANK_RECORD, self->now.event.cpu, (u32)c->run.rank);
			return true;
		}
	}
	note_progress(in, c);
	free(c);
	return false;
}

static inline struct heap_entry place_of(struct cursor *cursor)
{
	return (struct heap_entry){ cursor->now.event.time, cursor->rank, cursor };
}

void perf_add_cursor(struct perf_input *in, struct cursor *cursor)
{
	if (cursor->advance(cursor, in))
		heap_push(&in->cursors, place_of(cursor));
}

static void turn_round(struct run_cursor *c)
{
	struct bytes rest = c->run.records;

	c->noted = c->run.records.at = c->turned;
	mapping_consumed(&c->run.segment->mapping, rest.at, rest.size);
	while (rest.size >= RECORD_HEADER) {
		struct bytes record = take(&rest, MAX(record_size(rest.at), RECORD_HEADER));

		bytes_copy(c->turned + rest.size, record.size, record);
	}
}

/* Only the runs that overlap the present are open. */
static inline void open_due_runs(struct perf_input *in)
{
	while (in->next_run < in->runs.n) {
		const struct run *run = &in->runs.at[in->next_run];

		if (likely(in->cursors.n && in->cursors.at->time < run->time))
			return;

		struct run_cursor *c =
			xcalloc(1, sizeof(*c) + (run->backward ? run->records.size : 0));

		*c = (struct run_cursor){ { advance_run }, *run, run->records.at };
		in->next_run++;
		if (run->backward)
			turn_round(c);
		perf_add_cursor(in, &c->cursor);
	}
}

static u64 take_increase(const struct perf_input *in, struct attr_id *id, s32 tid, u64 count)
{
	/* Each thread that inherits an event counts from 0, under the same id. */
	u32 key = id->attr->perf.inherit && in->per_task ? tid : 0;
	u64 before = (map_get(&id->counts, key) ?: 1) - 1;

	map_put(&id->counts, key, (count + 1) ?: count);
	/* A count falls when a new thread gets an old one's tid. */
	return count < before ? count : count - before;
}

/* A group read is a sample of each member, which is silent if that has counted nothing. */
static const struct event *next_member(struct perf_input *in, struct parsed *group)
{
	struct parsed *member = &in->member;

	while (group->counters.size) {
		u64 count;
		struct attr_id *id =
			attrs_take_member(&in->attrs, group->attr, &group->counters, &count);

		if (!id)
			continue;

		u64 increase = take_increase(in, id, group->event.tid, count);

		member->event = group->event;
		member->event.unresolved = 0;
		member->event.period = increase;
		member->event.silent = !increase;
		member->payload.sample = (struct sample_payload){ increase, group->event.ip };
		if (id->attr->class->flags & CLASS_SAMPLE) {
			member->event.class = id->attr->class;
			member->event.data = (const u8 *)&member->payload;
			member->event.size = sizeof(member->payload.sample);
		} else if (id->attr != group->attr || !increase) {
			continue;
		}
		return &member->event;
	}
	return NULL;
}

static inline void advance_first(struct perf_input *in)
{
	struct cursor *cursor = in->cursors.at->item;

	if (cursor->advance(cursor, in))
		heap_replace(&in->cursors, place_of(cursor));
	else
		heap_pop(&in->cursors);
}

static bool may_be_mark(const struct event *event)
{
	return event->class->mark_reader && (*event->data & 1);
}

const struct event *perf_next(struct source *source)
{
	struct perf_input *in = container_of(source, struct perf_input, source);

	if (unlikely(!in->started)) {
		in->started = true;
		losses_start(in);
		aux_start(in);
		decoded_start(in);
	}
	for (;;) {
		if (in->first_taken)
			advance_first(in);
		open_due_runs(in);
		in->first_taken = in->cursors.n;
		if (!in->cursors.n) {
			decoded_compare(in);
			return NULL;
		}

		struct parsed *first = &((struct cursor *)in->cursors.at->item)->now;

		if (unlikely(in->pauses.n) && pauses_hide(in, &first->event)) {
			if (in->aux)
				aux_follow_threads(in, first);
			while (next_member(in, first))
				continue;
			continue;
		}
		if (unlikely(first->counters.size)) {
			const struct event *member = next_member(in, first);

			in->first_taken = !first->counters.size;
			if (member)
				return member;
			continue;
		}
		first->event.unresolved = 0;
		if (in->aux)
			aux_follow_threads(in, first);
		if (unlikely(in->marks) && may_be_mark(&first->event))
			first->event.unresolved |= UNRESOLVED_PTWRITE;
		return &first->event;
	}
}
