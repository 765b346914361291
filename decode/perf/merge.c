#include "decode/perf/merge.h"

#include "decode/perf/group_read.h"
#include "decode/perf/input.h"
#include "decode/perf/pt/reader.h"

static void start(struct perf_input *in)
{
	const struct record_classes *classes = &in->parser.classes;
	struct merge *m = &in->merge;

	m->started = true;
	losses_start(&in->losses, classes->loss, &m->cursors);
	if (!in->aux)
		return;
	cpu_threads_init(&m->cpu_threads, classes->sw, classes->pt_start, classes->loss.lost,
			 in->aux->info[INFO_SWITCHES] == SWITCHES_CPU_WIDE);
	pt_reader_start(in->aux, in->decoded, classes->loss, &m->cursors);
	if (in->decoded)
		decoded_start(in->decoded, in->marks_in_pt, &m->cursors);
}

static inline void follow_threads(struct merge *m, const struct cursor *cursor)
{
	if (cursor->from_pt)
		cpu_threads_name(&m->cpu_threads, cursor->event);
	else
		cpu_threads_note(&m->cpu_threads, cursor->event);
}

static bool next_member(struct perf_input *in, struct cursor *cursor)
{
	struct parsed *group = container_of(cursor->event, struct parsed, event);

	return group_read_next(&in->parser, group, &in->merge.member);
}

/* An event that is left out still shows who runs where, and how far the counters have come. */
static void skip(struct perf_input *in, struct cursor *cursor)
{
	if (in->aux)
		follow_threads(&in->merge, cursor);
	while (cursor->is_group_read && next_member(in, cursor))
		continue;
}

/* The words of marks are known by their instruction, so the address must be exact. */
static bool may_be_mark(const struct event *event)
{
	return event->class->mark_reader && (load32(event->data) & PT_EXACT_IP);
}

/* A busy CPU has many events in a row, which then need not go through the heap. */
static void let_lead(struct perf_input *in, struct cursor *first)
{
	struct merge *m = &in->merge;

	m->leader = container_of(first, struct run_cursor, cursor);
	m->lead_ends = MIN(heap_second_time(&m->cursors), runs_next_time(&in->runs));
	if (in->pauses.list.n)
		m->lead_ends = MIN(m->lead_ends, pauses_next_time(&in->pauses, first->event->time));
}

static NOINLINE const struct event *next_of_all(struct perf_input *in)
{
	struct merge *m = &in->merge;
	uintptr_t before = m->cursors.n ? (uintptr_t)m->cursors.at->item : 0;

	m->leader = NULL;
	if (unlikely(!m->started))
		start(in);
	for (;;) {
		if (m->first_taken)
			cursors_advance(&m->cursors);
		runs_open_due(&in->runs, &in->parser, &m->cursors);
		m->first_taken = m->cursors.n;
		if (!m->cursors.n) {
			if (in->decoded)
				decoded_compare(in->decoded);
			return NULL;
		}

		struct cursor *first = m->cursors.at->item;
		struct event *event = first->event;

		if (unlikely(in->pauses.list.n) && pauses_hide(&in->pauses, event)) {
			skip(in, first);
			continue;
		}
		if (unlikely(first->is_group_read)) {
			m->first_taken = !next_member(in, first);
			if (m->first_taken)
				continue;
			return &m->member.event;
		}
		event->unresolved = 0;
		if (in->aux)
			follow_threads(m, first);
		if (unlikely(in->marks_in_pt) && may_be_mark(event))
			event->unresolved |= UNRESOLVED_PTWRITE;
		if ((uintptr_t)first == before && first->is_run && !event->unresolved)
			let_lead(in, first);
		return event;
	}
}

const struct event *merge_next(struct source *source)
{
	struct perf_input *in = container_of(source, struct perf_input, source);
	struct run_cursor *leader = in->merge.leader;

	if (leader && run_advance_before(leader, in->merge.lead_ends))
		return &leader->now.event;
	return next_of_all(in);
}

void merge_free(struct merge *m)
{
	vec_each(entry, &m->cursors)
		free(entry->item);
	vec_free(&m->cursors);
	cpu_threads_free(&m->cpu_threads);
}
