#include "decode/clock/message_sync.h"

#include "model/matching/matcher.h"

#define SHORTEST_WINDOW (5 * NS_PER_MS)
#define MOST_WINDOWS 2048
#define MOST_PASSES 3
#define MARGIN_NS 16 /* for the rounding of the clocks' curves */

/* In one window, a node must be moved by at least @lead more than another. It may be negative. */
struct limit {
	u32 window, from, to;
	s64 lead;
};

struct sync {
	struct match_listener listener;
	struct matcher matcher;
	struct map callers; /* by thread */
	u64 start, window_ns;
	u32 n_windows;
	VEC(struct limit) limits;
	struct map places; /* in that list, from 1 */
	bool is_broken; /* some message arrives too early */
};

/* A source's steps, and the next of them. */
struct reader {
	struct step_reader *steps;
	struct node *node;
	struct timed_step next;
};

static u32 window_at(const struct sync *s, u64 time)
{
	return MIN((MAX(time, s->start) - s->start) / s->window_ns, s->n_windows - 1);
}

static void add_limit(struct sync *s, struct limit limit)
{
	u64 key = key_pair(limit.window, limit.from << 16 | limit.to),
	    place = map_get(&s->places, key);

	if (place) {
		s->limits.at[place - 1].lead = MAX(s->limits.at[place - 1].lead, limit.lead);
	} else {
		vec_push(&s->limits, limit);
		map_put(&s->places, key, s->limits.n);
	}
}

static void take_message(struct match_listener *listener, struct operation *send,
			 struct operation *receive)
{
	struct sync *s = container_of(listener, struct sync, listener);
	struct limit limit = { window_at(s, receive->completed),
			       send->starter->process->node->number,
			       receive->completer->process->node->number,
			       (s64)(send->began - receive->completed) + MARGIN_NS };

	if (limit.from == limit.to)
		return;
	s->is_broken |= limit.lead > MARGIN_NS / 2;
	add_limit(s, limit);
}

static void take_step(struct sync *s, const struct timed_step *next, u64 time)
{
	struct caller *caller = map_ptr(&s->callers, (uintptr_t)next->thread);

	if (!caller) {
		map_put_ptr(&s->callers, (uintptr_t)next->thread, caller = NEW(struct caller));
		caller->thread = next->thread;
	}
	if (next->step.kind) {
		if (!caller->at_return.n)
			matcher_enter(&s->matcher, caller);
		matcher_take(&s->matcher, caller, &next->step, time);
	} else if (caller->at_return.n) {
		matcher_return(&s->matcher, caller, time);
	}
}

/* The time is that which all nodes share. */
static bool read_next(struct reader *reader, struct heap_entry *entry)
{
	if (!reader->steps->next(reader->steps, &reader->next))
		return false;
	entry->time = curve_at(&reader->node->alignment.common, reader->next.time);
	return true;
}

static void match_all(struct sync *s, heap *order)
{
	while (order->n) {
		struct heap_entry first = *order->at;
		struct reader *reader = first.item;

		take_step(s, &reader->next, first.time);
		if (read_next(reader, &first))
			heap_replace(order, first);
		else
			heap_pop(order);
	}
}

/* Gaps are not seen here, so the ranks' counts of their messages are always checked. */
static void find_limits(struct sync *s, struct model *model, const source_list *sources)
{
	struct reader *readers = xcalloc(sources->n, sizeof(*readers));
	heap order = { 0 };
	u64 end = 0;

	for (size_t i = 0; i < sources->n; i++) {
		struct source *source = sources->at[i];
		struct node *node = source->node;
		struct heap_entry entry = { 0, i, &readers[i] };

		if (source->first_time <= source->last_time && node->alignment.common.knots.n)
			end = MAX(end, curve_at(&node->alignment.common, source->last_time));
		if (!source->read_steps || node->timed_by != node ||
		    node->alignment.method == ALIGN_NONE)
			continue;
		readers[i] = (struct reader){ source->read_steps(source), node };
		if (!readers[i].steps || !read_next(&readers[i], &entry))
			continue;
		heap_push(&order, entry);
	}
	s->start = order.n ? order.at->time : 0;
	end = MAX(end, s->start);
	s->window_ns = MAX(SHORTEST_WINDOW, (end - s->start) / MOST_WINDOWS + 1);
	s->n_windows = (end - s->start) / s->window_ns + 1;
	matcher_open(&s->matcher, model, &s->listener);
	matcher_suspect_gaps(&s->matcher);
	match_all(s, &order);
	matcher_free(&s->matcher);
	map_each(slot, &s->callers)
		vec_free(&((struct caller *)slot->ptr)->at_return);
	map_free_all(&s->callers);
	for (size_t i = 0; i < sources->n; i++)
		if (readers[i].steps)
			readers[i].steps->close(readers[i].steps);
	free(readers);
	vec_free(&order);
}

static int by_window(const void *pa, const void *pb)
{
	const struct limit *a = pa, *b = pb;

	return COMPARE(a->window, b->window) ?: COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

/*
 * Knot n lies between windows n - 1 and n. Its shifts keep the limits of both, so all that lies on
 * the line between two knots keeps them too. Limits that contradict each other move nothing.
 */
static void keep_limits(const struct sync *s, u32 knot, s64 *shifts, size_t count)
{
	size_t first = knot < 2 ? 0 : vec_count_upto(&s->limits, window, knot - 2);
	size_t end = vec_count_upto(&s->limits, window, knot);
	s64 *before = memcpy(xcalloc(count, sizeof(*shifts)), shifts, count * sizeof(*shifts));
	bool has_moved = true;

	for (size_t round = 0; has_moved && round <= count; round++) {
		has_moved = false;
		for (const struct limit *l = s->limits.at + first; l < s->limits.at + end; l++) {
			has_moved |= shifts[l->to] < shifts[l->from] + l->lead;
			shifts[l->to] = MAX(shifts[l->to], shifts[l->from] + l->lead);
		}
	}
	if (has_moved)
		memcpy(shifts, before, count * sizeof(*shifts));
	free(before);
}

static void correct(struct node *node, struct curve *curve, u64 most)
{
	curve->outer_rate = 1;
	curve_chain(&node->alignment.common, curve);
	node->alignment.tightened += most;
	node->alignment.bound += node->alignment.bound ? most : 0;
}

/*
 * Each knot starts from the shifts of the one before, so that a clock moves only when it must. A
 * first sweep backwards finds what the first knot starts from.
 */
static void shift_clocks(const struct sync *s, struct model *model)
{
	size_t count = model->nodes.n + 1;
	s64 *shifts = xcalloc(count, sizeof(*shifts));
	struct curve *curves = xcalloc(count, sizeof(*curves));
	u64 *most = xcalloc(count, sizeof(*most));

	for (u32 knot = s->n_windows; knot; knot--)
		keep_limits(s, knot, shifts, count);
	for (u32 knot = 0; knot <= s->n_windows; knot++) {
		u64 time = s->start + knot * s->window_ns;
		s64 least = INT64_MAX;

		keep_limits(s, knot, shifts, count);
		for (size_t i = 1; i < count; i++)
			least = MIN(least, shifts[i]);
		for (size_t i = 1; i < count; i++) {
			curve_add(&curves[i], time, time + shifts[i]);
			most[i] = MAX(most[i], (u64)(shifts[i] - least));
		}
	}
	vec_each(node, &model->nodes) {
		if ((*node)->alignment.common.knots.n)
			correct(*node, &curves[(*node)->number], most[(*node)->number]);
		vec_free(&curves[(*node)->number].knots);
	}
	free(shifts);
	free(curves);
	free(most);
}

/* A message's two ends are put in one window, which is right only once the clocks are close. */
void message_sync_apply(struct model *model, const source_list *sources)
{
	bool is_broken = true;

	for (int pass = 0; is_broken && pass < MOST_PASSES; pass++) {
		struct sync s = { .listener.match = take_message };

		find_limits(&s, model, sources);
		vec_sort(&s.limits, by_window);
		is_broken = s.is_broken;
		if (is_broken)
			shift_clocks(&s, model);
		vec_free(&s.limits);
		map_free(&s.places);
	}
}
