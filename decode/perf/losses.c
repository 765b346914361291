/*
 * Where the kernel's records are missing. A LOST record is written when there is room again, so
 * its gap began at the record before it in that CPU's buffer.
 */
#include "decode/perf/input.h"
#include "lib/diag.h"

#define LOST_BY_FILTER BIT(15) /* in misc: a BPF filter dropped them, as it was asked to */

struct ring {
	u64 last_time;
	bool sampled; /* perf records forks and the like even on CPUs that -C leaves out */
	size_t gap_end; /* 1 + its place among the edges, if the last record was a LOST; else 0 */
	u64 told, counted; /* lost records: by LOST, and by the events' own totals at the end */
};

struct edge {
	u64 time, rank;
	s32 cpu;
	struct loss_payload what;
};

struct losses {
	VEC(struct ring) rings; /* by CPU number + 1 */
	VEC(struct edge) edges;
	size_t next;
	u64 round_time, safe_time; /* the latest as of the last round, and of the one before */
	u64 dropped_samples;
};

static struct losses *losses_of(struct perf_input *in)
{
	if (unlikely(!in->losses))
		in->losses = NEW(struct losses);
	return in->losses;
}

static inline struct ring *ring_of(struct losses *l, s32 cpu)
{
	size_t index = cpu < CPUS_LIMIT ? cpu + 1 : 0;

	while (unlikely(l->rings.n <= index))
		vec_push(&l->rings, (struct ring){ 0 });
	return &l->rings.at[index];
}

void losses_add(struct perf_input *in, s32 cpu, u64 from, u64 to, struct loss_payload what)
{
	struct losses *l = losses_of(in);

	if (cpu >= CPUS_LIMIT)
		cpu = NO_ID;
	if (cpu >= 0)
		node_add_cpu(in->source.node, cpu);
	/* Even a gap of no length must open before it closes. */
	vec_push(&l->edges, (struct edge){ MIN(from, to - 1), rank_of(RANK_LOST, cpu, l->edges.n),
					   cpu, what });
	if (to != U64_MAX)
		vec_push(&l->edges,
			 (struct edge){ to, rank_of(RANK_RESUMED, cpu, l->edges.n), cpu, what });
}

static void note_lost_samples(struct perf_input *in, const u8 *record, const struct parsed *parsed)
{
	struct bytes body = record_body(record);
	u64 count = take64(&body);
	u8 id_at = parsed->attr->trailer.id;
	const struct attr_id *id =
		id_at ? map_ptr(&in->attrs.by_id, load64(record + record_size(record) - id_at))
		      : NULL;

	if (record_misc(record) & LOST_BY_FILTER)
		return;
	/* The kernel's have a time. Those without are perf's totals, and name their CPU by id. */
	if (parsed->event.time)
		in->losses->dropped_samples += count;
	else
		ring_of(in->losses, id ? id->cpu : NO_ID)->counted += count;
}

/* The record that finds room again may be older than the LOST that it sets off. */
static void end_gap_by(struct losses *l, struct ring *ring, u64 time)
{
	struct edge *end = &l->edges.at[ring->gap_end - 1];

	if (time > end[-1].time)
		end->time = MIN(end->time, time);
	ring->gap_end = 0;
}

void losses_note(struct perf_input *in, const u8 *record, const struct parsed *parsed)
{
	const struct event *event = &parsed->event;
	struct ring *ring = ring_of(losses_of(in), event->cpu);
	u64 before = ring->last_time;

	ring->last_time = MAX(before, event->time);
	ring->sampled |= record_type(record) == PERF_RECORD_SAMPLE;
	if (unlikely(ring->gap_end))
		end_gap_by(in->losses, ring, event->time);
	if (unlikely(record_type(record) == PERF_RECORD_LOST_SAMPLES)) {
		note_lost_samples(in, record, parsed);
	} else if (unlikely(record_type(record) == PERF_RECORD_LOST)) {
		struct bytes body = record_body(record);
		u64 count = (take64(&body), take64(&body));

		/* Records without a CPU hide whose buffer it was, but it filled in the last round.
		 */
		if (event->cpu < 0 && in->losses->safe_time)
			before = MIN(before, in->losses->safe_time);
		ring->told += count;
		losses_add(in, event->cpu, before, event->time ?: before + 1,
			   (struct loss_payload){ LOSS_RECORDS, count });
		ring->gap_end = event->cpu >= 0 && event->time ? in->losses->edges.n : 0;
	}
}

void losses_end_round(struct perf_input *in)
{
	struct losses *l = losses_of(in);

	l->safe_time = l->round_time;
	l->round_time = in->source.last_time;
}

static int by_time(const void *pa, const void *pb)
{
	const struct edge *a = pa, *b = pb;

	return COMPARE(a->time, b->time) ?: COMPARE(a->rank, b->rank);
}

/* A buffer that is still full at the end never gets its LOST record. */
static void add_final_gaps(struct perf_input *in, bool cut_short)
{
	struct losses *l = in->losses;
	u64 told = 0, counted = 0;

	vec_each(ring, &l->rings) {
		told += ring->told;
		counted += ring->counted;
	}
	vec_each(ring, &l->rings) {
		s32 cpu = (s32)(ring - l->rings.at) - 1;
		u64 untold = counted > told && ring->counted > ring->told
				     ? MIN(ring->counted - ring->told, counted - told)
				     : 0;
		u64 from = untold ? ring->last_time : MAX(ring->last_time, l->safe_time);

		if (untold || (cut_short && ring->last_time && from < in->source.last_time))
			losses_add(in, cpu, from, U64_MAX,
				   (struct loss_payload){ LOSS_RECORDS, untold });
	}
}

void losses_finish(struct perf_input *in, bool cut_short)
{
	struct losses *l = losses_of(in);
	u64 start = in->source.first_time == U64_MAX ? 0 : in->source.first_time;

	add_final_gaps(in, cut_short);
	vec_each(edge, &l->edges)
		edge->time = MAX(edge->time, edge->rank >= RANK_LOST ? start : start + 1);
	vec_sort(&l->edges, by_time);
	if (l->dropped_samples) {
		diag_warn("%s: the hardware dropped %llu sample%s", in->source.name,
			  l->dropped_samples, plural(l->dropped_samples));
		in->source.damaged = true;
	}
}

bool losses_saw_samples(const struct perf_input *in, s32 cpu)
{
	return (size_t)cpu + 1 < in->losses->rings.n && in->losses->rings.at[cpu + 1].sampled;
}

static bool advance(struct cursor *self, struct perf_input *in)
{
	struct losses *l = in->losses;

	if (l->next == l->edges.n) {
		free(self);
		return false;
	}

	const struct edge *edge = &l->edges.at[l->next++];

	self->now.event = loss_event(&edge->what);
	self->now.event.time = edge->time;
	self->now.event.class =
		edge->rank >= RANK_LOST ? in->classes.loss.lost : in->classes.loss.resumed;
	self->now.event.cpu = edge->cpu;
	self->rank = edge->rank;
	return true;
}

void losses_start(struct perf_input *in)
{
	struct cursor *cursor = NEW(struct cursor);

	cursor->advance = advance;
	perf_add_cursor(in, cursor);
}

void losses_free(struct perf_input *in)
{
	if (!in->losses)
		return;
	vec_free(&in->losses->rings);
	vec_free(&in->losses->edges);
	free(in->losses);
}
