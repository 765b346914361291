#include "report/analysis/graph/graph.h"

#include "report/analysis/graph/entries.h"

#define LOOSE_WAIT_NS 10000 /* a shorter one may be mere chance */
#define VAIN_SPIN_NS 100000
#define VAIN_SPIN_TIMES 10

#define add_entry(g, ...) \
	scratch_add(&(g)->log, (const u64[]){ __VA_ARGS__ }, COUNT(((const u64[]){ __VA_ARGS__ })))

static u64 next_place(const struct graph *g)
{
	return scratch_next(g->log.end);
}

void graph_free(struct graph *g)
{
	vec_each(point, &g->spare)
		free(*point);
	vec_free(&g->spare);
	scratch_free(&g->log);
	scratch_free(&g->preemptors);
}

static NOINLINE void add_long_span(struct graph *g, struct strand *strand, u64 end,
				   const struct span_cause *cause, u64 detour)
{
	bool has_more = cause->call || cause->stack || cause->cpu || detour;
	u64 place = next_place(g);
	u8 *start = scratch_at(&g->log, place, true), *out = start;

	out = put_varint(out,
			 ENTRY_SPAN | (has_more ? ENTRY_FLAG : 0) | cause->part << ENTRY_SHIFT);
	out = put_varint(out, strand->id);
	out = put_varint(out, entry_distance(place, strand->now.place));
	out = put_varint(out, end - strand->now.time);
	out = put_varint(out, cause->who);
	out = put_varint(out, cause->region);
	if (has_more) {
		out = put_varint(out, cause->call);
		out = put_varint(out, cause->stack);
		out = put_varint(out, cause->cpu);
		out = put_varint(out, entry_distance(place, detour));
	}
	g->log.end = place + (out - start);
	strand->now = (struct position){ end, place };
}

void graph_add_span(struct graph *g, struct strand *strand, u64 end, const struct span_cause *cause,
		    u64 detour)
{
	u64 place = next_place(g), back = entry_distance(place, strand->now.place),
	    ns = end - strand->now.time;

	if (((strand->id | back | cause->who) > UINT8_MAX) | (ns > UINT16_MAX) |
	    !!(cause->region | cause->call | cause->stack | cause->cpu | detour)) {
		add_long_span(g, strand, end, cause, detour);
		return;
	}

	struct short_span *span = (void *)scratch_at(&g->log, place, true);

	span->head = ENTRY_SHORT_SPAN | cause->part << SHORT_SPAN_SHIFT;
	span->strand = strand->id;
	span->distance = back;
	span->who = cause->who;
	span->ns = ns;
	g->log.end = place + sizeof(*span);
	strand->now = (struct position){ end, place };
}

void graph_add_preempted(struct graph *g, struct strand *strand, u64 end, u64 last_turn, u64 region,
			 u32 cpu)
{
	u64 place = add_entry(g, ENTRY_PREEMPTED, strand->id,
			      entry_distance(next_place(g), strand->now.place),
			      end - strand->now.time, last_turn, region, cpu);

	strand->now = (struct position){ end, place };
}

static void jump(struct graph *g, struct strand *strand, const struct strand *other, u64 flag)
{
	u64 place = add_entry(g, ENTRY_JUMP | flag, strand->id,
			      entry_distance(next_place(g), other->now.place),
			      other->now.time - strand->now.time, other->id);

	strand->now = (struct position){ other->now.time, place };
}

void graph_jump(struct graph *g, struct strand *strand, const struct strand *other)
{
	jump(g, strand, other, 0);
}

void graph_cut_off(struct graph *g, struct strand *strand, const struct strand *other)
{
	jump(g, strand, other, ENTRY_FLAG);
}

struct point *graph_point(struct graph *g, const struct strand *strand)
{
	struct point *point = g->spare.n ? g->spare.at[--g->spare.n] : NEW(struct point);

	*point = (struct point){ strand->now, strand, .slot = point->slot ?: ++g->n_slots,
				 .references = 1 };
	add_entry(g, ENTRY_POINT, strand->id, point->slot);
	return point;
}

void graph_gather(struct graph *g, struct point **point, const struct strand *strand)
{
	if (!*point) {
		*point = graph_point(g, strand);
		return;
	}
	(*point)->at = strand->now;
	(*point)->strand = strand;
	(*point)->is_shared = true;
	add_entry(g, ENTRY_POINT | ENTRY_FLAG, strand->id, (*point)->slot);
}

struct point *point_hold(struct point *point)
{
	if (point)
		point->references++;
	return point;
}

void point_drop(struct graph *g, struct point **point)
{
	if (*point && !--(*point)->references)
		vec_push(&g->spare, *point);
	*point = NULL;
}

/* The other members are for wait_end() to set. Clearing them all would take longer than this. */
void wait_begin(struct wait *wait, struct strand *strand, struct point *begin,
		enum path_part spinning)
{
	wait->strand = strand;
	wait->spinning = spinning;
	wait->begin = begin;
	wait->source.time = begin->at.time;
	wait->source.place = begin->at.place;
	wait->detour = (struct position){ 0 };
	wait->place = 0;
}

/* A number that may be rewritten takes as many bytes as the @most that it can become. */
static inline u8 *put_padded(u8 *out, u64 number, u64 most)
{
	for (most |= number; most >= 0x80; most >>= 7, number >>= 7)
		*out++ = number | 0x80;
	*out = number;
	return out + 1;
}

/* Returns the entry's end. */
static u64 put_late_need(struct graph *g, u64 place, const struct wait *wait, u32 slot,
			 bool is_loose)
{
	u8 *start = scratch_at(&g->log, place, true), *out = start;

	out = put_varint(out, ENTRY_NEED | (is_loose ? ENTRY_FLAG : 0));
	out = put_varint(out, wait->strand->id);
	return place + (put_padded(out, slot, UINT32_MAX) - start);
}

/*
 * A strand that spins cannot go on while one that it needs is off its CPU in the same wait. If it
 * spun through a turn on its CPU and was done as soon as it got another, it was held up in that
 * turn.
 */
static u64 held_up_from(const struct wait *wait)
{
	u64 from = MAX(wait->source.time, wait->ran_from);
	bool spun_in_vain =
		wait->spinning == PATH_TRANSFER && wait->ran_until >= from + VAIN_SPIN_NS &&
		wait->ran_until - from >= VAIN_SPIN_TIMES * (wait->end - wait->running_since);

	return spun_in_vain ? from : MAX(wait->source.time, wait->running_since);
}

static u64 put_go_on(struct graph *g, const struct wait *wait, bool may_change)
{
	bool has_detour = wait->detour.time && wait->detour.time > held_up_from(wait);
	u64 longest = may_change ? wait->end - wait->begin->at.time : 0;
	u64 farthest = may_change ? wait->place : 0;
	u8 *start = scratch_at(&g->log, wait->place, true), *out = start;

	out = put_varint(out, ENTRY_GO_ON | wait->spinning << ENTRY_SHIFT);
	out = put_varint(out, wait->strand->id);
	out = put_varint(out, entry_distance(wait->place, wait->previous));
	out = put_padded(out, wait->end - wait->source.time, longest);
	out = put_padded(out, entry_distance(wait->place, wait->source.place), farthest);
	out = put_padded(out, has_detour ? wait->end - wait->detour.time : 0, longest);
	out = put_padded(out, has_detour ? entry_distance(wait->place, wait->detour.place) : 0,
			 farthest);
	return wait->place + (out - start);
}

static void consider_detour(struct wait *wait, struct position comeback)
{
	if (comeback.time > wait->detour.time && (!wait->place || comeback.time < wait->end))
		wait->detour = comeback;
}

void wait_need(struct graph *g, struct wait *wait, const struct point *point, bool is_loose)
{
	/* Only a point that comes late can lie after the wait. */
	if (!point || (wait->place && point->at.time >= wait->end) ||
	    (is_loose && point->at.time < wait->begin->at.time + LOOSE_WAIT_NS))
		return;
	if (point->at.time > wait->source.time)
		wait->source = point->at;
	consider_detour(wait,
			point->came_back == wait->strand ? point->other_comeback : point->comeback);
	for (size_t i = 0; point->strand != wait->strand && i < COMEBACKS &&
			   point->strand->comebacks[i].time > wait->source.time;
	     i++)
		if (point->n_open || point->strand->comebacks[i].time <= point->closed_at)
			consider_detour(wait, point->strand->comebacks[i]);
	if (!wait->place) {
		add_entry(g, ENTRY_NEED | (is_loose ? ENTRY_FLAG : 0), wait->strand->id,
			  point->slot);
		return;
	}
	wait->blank = scratch_next(put_late_need(g, wait->blank, wait, point->slot, is_loose));
	put_go_on(g, wait, true);
}

void wait_end(struct graph *g, struct wait *wait, unsigned n_late)
{
	struct strand *strand = wait->strand;

	add_entry(g, ENTRY_NEED, strand->id, wait->begin->slot);
	wait->blank = next_place(g);
	for (unsigned i = 0; i < n_late; i++)
		g->log.end = put_late_need(g, next_place(g), wait, 0, false);
	wait->running_since = strand->comebacks[0].time;
	wait->ran_from = strand->comebacks[1].time;
	wait->ran_until = strand->left_at;
	wait->end = strand->now.time;
	wait->previous = strand->now.place;
	wait->place = strand->now.place = next_place(g);
	g->log.end = put_go_on(g, wait, n_late);
}
