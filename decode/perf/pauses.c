/*
 * When a recording was on. perf switches events one by one, and a flight recorder keeps more of a
 * quiet CPU than of a busy one, so what lies outside those times is only part of the story.
 */
#include "decode/perf/input.h"

/* A ring that has wrapped holds about as much as the fullest does. */
#define FULL_ENOUGH 0.9

static void take_edge(struct perf_input *in, const struct side_edge *edge)
{
	const struct node_clock *clock = &in->source.node->clock;
	u64 time = clock_convert(clock, HOST_RAW, clock->id, edge->time);
	bool paused = in->pauses.n && vec_last(&in->pauses)->to == U64_MAX;

	if (!clock_is_tied(clock, HOST_RAW) ||
	    (in->pauses.n &&
	     time <= (paused ? vec_last(&in->pauses)->from : vec_last(&in->pauses)->to)))
		return;
	if (!edge->on && !paused)
		vec_push(&in->pauses, (struct pause){ time, U64_MAX });
	else if (edge->on && paused)
		vec_last(&in->pauses)->to = time;
	else if (edge->on && !in->pauses.n)
		vec_push(&in->pauses, (struct pause){ 0, time });
}

void pauses_note_ring(struct perf_input *in, const struct event *event, u32 size)
{
	size_t index = event->cpu + 1;

	while (in->rings.n <= index)
		vec_push(&in->rings, (struct kept){ U64_MAX });
	in->rings.at[index].oldest = MIN(in->rings.at[index].oldest, event->time);
	in->rings.at[index].bytes += size;
	in->rings.at[index].largest = MAX(in->rings.at[index].largest, size);
}

static void begin_at(struct perf_input *in, u64 start)
{
	size_t over = vec_count_upto(&in->pauses, from, start);

	if (over && in->pauses.at[over - 1].to > start)
		start = in->pauses.at[over - 1].to;
	vec_reserve(&in->pauses, 1);
	memmove(in->pauses.at + 1, in->pauses.at + over,
		(in->pauses.n - over) * sizeof(struct pause));
	in->pauses.at[0] = (struct pause){ 0, start };
	in->pauses.n += 1 - over;
}

/* Its size is a power of two. Those of threads are seen only as a sum, which tells nothing. */
static bool may_have_wrapped(const struct perf_input *in, const struct kept *ring)
{
	u64 size = BIT(64 - __builtin_clzll((ring->bytes - 1) | 1));

	return ring == in->rings.at ||
	       (double)(ring->bytes + ring->largest) >= FULL_ENOUGH * (double)size;
}

/* The time from which every ring is whole, or 0. */
static u64 rings_start(const struct perf_input *in)
{
	u64 most = 0, start = 0;

	vec_each(ring, &in->rings)
		most = MAX(most, ring->bytes);
	vec_each(ring, &in->rings)
		if ((double)ring->bytes >= FULL_ENOUGH * (double)most && may_have_wrapped(in, ring))
			start = MAX(start, ring->oldest);
	return start;
}

void pauses_finish(struct perf_input *in)
{
	struct source *source = &in->source;
	u64 start = rings_start(in);

	vec_free(&in->rings);
	if (in->edges.n && !in->edges.at[0].time) {
		source->timed_events = 0;
		source->untimed =
			"the recording was never on\n"
			"  Give a shorter -D, or resume it with SIGUSR2 or ptmark_resume().";
		return;
	}
	vec_each(edge, &in->edges)
		take_edge(in, edge);
	if (start)
		begin_at(in, start);

	vec_each(pause, &in->pauses) {
		if (!pause->from)
			source->first_time = source->late_start = pause->to;
		else if (pause->to == U64_MAX)
			source->last_time = MIN(source->last_time, pause->from);
		else
			losses_add(in, NO_ID, pause->from, pause->to,
				   (struct loss_payload){ LOSS_PAUSED });
	}
	if (source->node->inputs == 1 || source->late_start < source->node->coverage.late_start)
		source->node->coverage.late_start = source->late_start;
}

bool pauses_hide(const struct perf_input *in, const struct event *event)
{
	size_t begun = vec_count_upto(&in->pauses, from, event->time);
	const struct pause *pause = begun ? &in->pauses.at[begun - 1] : NULL;

	if (!pause || event->time >= pause->to)
		return false;
	/* Names and mappings are wanted afterwards, and a gap that opens must close. */
	if (event->class->flags & CLASS_SETUP)
		return pause->to == U64_MAX;
	return !(event->class->flags & CLASS_EVERY_CPU) || pause->to == U64_MAX;
}
