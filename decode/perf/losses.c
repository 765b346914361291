#include "decode/perf/losses.h"

#include "lib/diag.h"

#define LOST_BY_FILTER BIT(15) /* in misc: a BPF filter dropped them, as it was asked to */

/* One CPU's buffer. */
struct ring {
	u64 last_time;
	bool sampled; /* perf records forks and the like even on CPUs that -C leaves out */
	size_t gap_end; /* if the last record was a LOST, 1 + the index of its gap's end; else 0 */
	u64 reported; /* lost records, as LOST records count them */
	u64 counted; /* the same by the events' totals at the end */
};

struct gap_edge {
	u64 time, rank;
	s32 cpu;
	struct loss_payload what;
};

struct gap_cursor {
	struct cursor cursor;
	struct event event;
	const struct losses *losses;
	struct loss_classes classes;
	size_t next;
};

static inline struct ring *ring_of(struct losses *l, s32 cpu)
{
	size_t index = cpu < CPUS_LIMIT ? cpu + 1 : 0;

	while (unlikely(l->rings.n <= index))
		vec_push(&l->rings, (struct ring){ 0 });
	return &l->rings.at[index];
}

void losses_add(struct losses *l, s32 cpu, u64 from, u64 to, struct loss_payload what)
{
	if (cpu >= CPUS_LIMIT)
		cpu = NO_ID;
	if (cpu >= 0)
		node_add_cpu(l->source->node, cpu);
	/* Even a gap of no length must open before it closes. */
	vec_push(&l->edges, (struct gap_edge){ MIN(from, to - 1),
					       rank_of(RANK_LOST, cpu, l->edges.n), cpu, what });
	if (to != U64_MAX)
		vec_push(&l->edges, (struct gap_edge){ to, rank_of(RANK_RESUMED, cpu, l->edges.n),
						       cpu, what });
}

static void note_lost_samples(struct losses *l, const struct parser *parser, const u8 *record,
			      const struct parsed *parsed)
{
	struct bytes body = record_body(record);
	u64 count = take64(&body);
	const struct attr_id *id = parser_id_of(parser, record, parsed->attr);

	if (record_misc(record) & LOST_BY_FILTER)
		return;
	/* One without a time is not the kernel's, but a total of perf's. Its id gives the CPU. */
	if (parsed->event.time)
		l->dropped_samples += count;
	else
		ring_of(l, id ? id->cpu : NO_ID)->counted += count;
}

/* The record that finds room again may be older than the LOST record that is written before it. */
static void end_gap_by(struct losses *l, struct ring *ring, u64 time)
{
	struct gap_edge *end = &l->edges.at[ring->gap_end - 1];

	if (time > end[-1].time)
		end->time = MIN(end->time, time);
	ring->gap_end = 0;
}

void losses_note(struct losses *l, const struct parser *parser, const u8 *record,
		 const struct parsed *parsed)
{
	const struct event *event = &parsed->event;
	struct ring *ring = ring_of(l, event->cpu);
	u64 before = ring->last_time;

	ring->last_time = MAX(before, event->time);
	ring->sampled |= record_type(record) == PERF_RECORD_SAMPLE;
	if (unlikely(ring->gap_end))
		end_gap_by(l, ring, event->time);
	if (unlikely(record_type(record) == PERF_RECORD_LOST_SAMPLES)) {
		note_lost_samples(l, parser, record, parsed);
	} else if (unlikely(record_type(record) == PERF_RECORD_LOST)) {
		struct bytes body = record_body(record);
		u64 count = (take64(&body), take64(&body));

		/* Without a CPU the buffer is unknown, but it filled during the last round. */
		if (event->cpu < 0 && l->safe_time)
			before = MIN(before, l->safe_time);
		ring->reported += count;
		losses_add(l, event->cpu, before, event->time ?: before + 1,
			   (struct loss_payload){ LOSS_RECORDS, count });
		ring->gap_end = event->cpu >= 0 && event->time ? l->edges.n : 0;
	}
}

void losses_end_round(struct losses *l)
{
	l->safe_time = l->round_time;
	l->round_time = l->source->last_time;
}

static int by_time(const void *pa, const void *pb)
{
	const struct gap_edge *a = pa, *b = pb;

	return COMPARE(a->time, b->time) ?: COMPARE(a->rank, b->rank);
}

/* A buffer that is still full at the end never gets its LOST record. */
static void add_final_gaps(struct losses *l, bool cut_short)
{
	u64 reported = 0, counted = 0;

	vec_each(ring, &l->rings) {
		reported += ring->reported;
		counted += ring->counted;
	}
	vec_each(ring, &l->rings) {
		s32 cpu = (s32)(ring - l->rings.at) - 1;
		u64 unreported = counted > reported && ring->counted > ring->reported
					 ? MIN(ring->counted - ring->reported, counted - reported)
					 : 0;
		u64 from = unreported ? ring->last_time : MAX(ring->last_time, l->safe_time);

		if (unreported || (cut_short && ring->last_time && from < l->source->last_time))
			losses_add(l, cpu, from, U64_MAX,
				   (struct loss_payload){ LOSS_RECORDS, unreported });
	}
}

void losses_finish(struct losses *l, bool cut_short)
{
	u64 start = l->source->first_time == U64_MAX ? 0 : l->source->first_time;

	add_final_gaps(l, cut_short);
	vec_each(edge, &l->edges)
		edge->time = MAX(edge->time, edge->rank >= RANK_LOST ? start : start + 1);
	vec_sort(&l->edges, by_time);
	if (l->dropped_samples) {
		diag_warn("%s: the hardware dropped %llu sample%s", l->source->name,
			  l->dropped_samples, plural(l->dropped_samples));
		l->source->damaged = true;
	}
}

bool losses_saw_samples(const struct losses *l, s32 cpu)
{
	return (size_t)cpu + 1 < l->rings.n && l->rings.at[cpu + 1].sampled;
}

static bool advance(struct cursor *self)
{
	struct gap_cursor *c = container_of(self, struct gap_cursor, cursor);

	if (c->next == c->losses->edges.n)
		return false;

	const struct gap_edge *edge = &c->losses->edges.at[c->next++];

	c->event = loss_event(&edge->what);
	c->event.time = edge->time;
	c->event.class = edge->rank >= RANK_LOST ? c->classes.lost : c->classes.resumed;
	c->event.cpu = edge->cpu;
	self->rank = edge->rank;
	return true;
}

void losses_start(const struct losses *l, struct loss_classes classes, heap *cursors)
{
	struct gap_cursor *c = NEW(struct gap_cursor);

	*c = (struct gap_cursor){ { advance, &c->event }, .losses = l, .classes = classes };
	cursors_add(cursors, &c->cursor);
}

void losses_free(struct losses *l)
{
	vec_free(&l->rings);
	vec_free(&l->edges);
}
