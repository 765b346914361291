#include "decode/perf/pauses.h"

/* A ring that has wrapped holds about as much as the fullest does. */
#define FULL_ENOUGH 0.9

/* What is left in a ring that is written over. */
struct ring_contents {
	u64 oldest, bytes;
	u32 largest; /* of its records */
};

static void take_edge(struct pauses *p, const struct node_clock *clock,
		      const struct side_edge *edge)
{
	u64 time = clock_convert(clock, HOST_RAW, clock->id, edge->time);
	bool paused = p->list.n && vec_last(&p->list)->to == U64_MAX;

	if (!clock_is_tied(clock, HOST_RAW) ||
	    (p->list.n && time <= (paused ? vec_last(&p->list)->from : vec_last(&p->list)->to)))
		return;
	if (!edge->on && !paused)
		vec_push(&p->list, (struct pause){ time, U64_MAX });
	else if (edge->on && paused)
		vec_last(&p->list)->to = time;
	else if (edge->on && !p->list.n)
		vec_push(&p->list, (struct pause){ 0, time });
}

void pauses_note_ring(struct pauses *p, const struct event *event, u32 size)
{
	size_t index = event->cpu + 1;

	while (p->rings.n <= index)
		vec_push(&p->rings, (struct ring_contents){ U64_MAX });
	p->rings.at[index].oldest = MIN(p->rings.at[index].oldest, event->time);
	p->rings.at[index].bytes += size;
	p->rings.at[index].largest = MAX(p->rings.at[index].largest, size);
}

/* Replaces the pauses up to @start with a single pause from the beginning. */
static void begin_at(struct pauses *p, u64 start)
{
	size_t over = vec_count_upto(&p->list, from, start);

	if (over && p->list.at[over - 1].to > start)
		start = p->list.at[over - 1].to;
	vec_reserve(&p->list, 1);
	memmove(p->list.at + 1, p->list.at + over, (p->list.n - over) * sizeof(struct pause));
	p->list.at[0] = (struct pause){ 0, start };
	p->list.n += 1 - over;
}

/*
 * A ring's size is a power of two. The rings of threads have no CPU and are seen only as a sum, so
 * any sum that could fill one of them may have wrapped.
 */
static bool may_have_wrapped(const struct pauses *p, const struct ring_contents *ring)
{
	u64 size = BIT(64 - __builtin_clzll((ring->bytes - 1) | 1));

	size = ring == p->rings.at ? p->least_ring : MAX(size, p->least_ring);
	return (double)(ring->bytes + ring->largest) >= FULL_ENOUGH * (double)size;
}

/* Returns the time from which no ring has lost a record, or 0. */
static u64 rings_start(const struct pauses *p)
{
	u64 most = 0, start = 0;

	vec_each(ring, &p->rings)
		most = MAX(most, ring->bytes);
	vec_each(ring, &p->rings)
		if ((double)ring->bytes >= FULL_ENOUGH * (double)most && may_have_wrapped(p, ring))
			start = MAX(start, ring->oldest);
	return start;
}

/* This is no late start, since the program had yet to begin. */
static void skip_early_switches(struct pauses *p, struct source *source)
{
	const struct node_clock *clock = &source->node->clock;
	u64 begin = p->begin && clock_is_tied(clock, HOST_RAW)
			    ? clock_convert(clock, HOST_RAW, clock->id, p->begin)
			    : 0;

	if (begin <= source->first_time || begin >= source->last_time)
		return;
	begin_at(p, begin);
	source->first_time = begin;
}

void pauses_finish(struct pauses *p, struct source *source, struct losses *losses)
{
	u64 start = rings_start(p);

	vec_free(&p->rings);
	if (p->edges.n && !p->edges.at[0].time) {
		source->timed_events = 0;
		source->untimed =
			"the recording was never on\n"
			"  Give a shorter -D, or resume it with SIGUSR2 or ptmark_resume().";
		return;
	}
	vec_each(edge, &p->edges)
		take_edge(p, &source->node->clock, edge);
	if (start)
		begin_at(p, start);

	vec_each(pause, &p->list) {
		if (!pause->from)
			source->first_time = source->late_start = pause->to;
		else if (pause->to == U64_MAX)
			source->last_time = MIN(source->last_time, pause->from);
		else
			losses_add(losses, NO_ID, pause->from, pause->to,
				   (struct loss_payload){ LOSS_PAUSED });
	}
	if (!source->late_start)
		skip_early_switches(p, source);
	if (source->node->inputs == 1 || source->late_start < source->node->coverage.late_start)
		source->node->coverage.late_start = source->late_start;
}

bool pauses_hide(const struct pauses *p, const struct event *event)
{
	size_t begun = vec_count_upto(&p->list, from, event->time);
	const struct pause *pause = begun ? &p->list.at[begun - 1] : NULL;

	if (!pause || event->time >= pause->to)
		return false;
	/* Names and mappings are needed after the pause, and a gap that opens must also close. */
	if (event->class->flags & CLASS_SETUP)
		return pause->to == U64_MAX;
	return !(event->class->flags & CLASS_EVERY_CPU) || pause->to == U64_MAX;
}

u64 pauses_next_time(const struct pauses *p, u64 time)
{
	size_t begun = vec_count_upto(&p->list, from, time);

	if (begun && time < p->list.at[begun - 1].to)
		return time;
	return begun < p->list.n ? p->list.at[begun].from : U64_MAX;
}

void pauses_free(struct pauses *p)
{
	vec_free(&p->list);
	vec_free(&p->edges);
	vec_free(&p->rings);
}
