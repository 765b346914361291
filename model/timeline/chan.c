#include "model/timeline/chan.h"

#define REPEAT_NS (NS_PER_S / 10)
#define HAS_THREAD_CHANS (ON_THREADS | FOLLOWS_THREAD | FOLLOWS_WORKER)

void chans_add_track(struct timeline *t, struct track *track)
{
	unsigned flags = track->spec.flags;

	for (enum hosting by = 0; by < HOSTINGS; by++)
		if ((flags & FOLLOWS(by)) && !(flags & TRACK_SPARSE))
			vec_push(&t->followers[by], track);
	/* Points need a channel only to count those that are covered. */
	if ((flags & TRACK_POINTS) && !(flags & TRACK_MAIN))
		return;
	track->slot[LANE_CPU] = t->slots[LANE_CPU]++;
	if (flags & HAS_THREAD_CHANS)
		track->slot[LANE_THREAD] = t->slots[LANE_THREAD]++;
}

static inline struct change change_of(struct track *track, struct lane *lane)
{
	return (struct change){ .track = track, .lane = lane, .row = lane->row };
}

static inline void draw_value(struct timeline *t, struct change where, u64 value)
{
	unsigned application = BIT(t->states[where.row].application);

	if (unlikely(!(where.track->drawn & application)))
		where.track->drawn |= application;
	if (unlikely(value > where.track->most))
		where.track->most = value;
	if (unlikely(value - 1 < where.track->least - 1))
		where.track->least = value;
	stream_add(&t->stream, t->now, value,
		   record_packed(RECORD_EVENT, RECORD_WHOLE, where.track->spec.type, where.row, 0));
}

static inline struct chan *chan_at(const struct track *track, const struct lane *lane)
{
	return &lane->chans[track->slot[lane->kind]];
}

static void draw_change(struct timeline *t, struct change change)
{
	struct chan *chan = chan_at(change.track, change.lane);

	chan->dirty = false;
	if (chan->value != chan->shown)
		draw_value(t, change, chan->shown = chan->value);
}

void chans_repeat(struct timeline *t)
{
	t->next_repeat = t->now + REPEAT_NS;
	vec_each(each, &t->repeating) {
		struct chan *chan = chan_at(each->track, each->lane);

		if (chan->value && chan->value == chan->shown)
			draw_value(t, *each, chan->value);
	}
}

static bool is_in_use(const struct chan *chan)
{
	return chan->value || chan->depth;
}

void lane_free(struct lane *lane)
{
	for (u32 i = 0; i < lane->n_chans; i++)
		free(lane->chans[i].stack);
	free(lane->chans);
	if (lane->sparse)
		vec_free(lane->sparse);
	free(lane->sparse);
	lane->sparse = NULL;
	lane->chans = NULL;
	lane->n_chans = 0;
}

static void free_retired(struct timeline *t)
{
	vec_each(each, &t->retired) {
		struct lane *lane = *each;
		bool in_use = false;

		for (u32 i = 0; i < lane->n_chans; i++)
			in_use |= is_in_use(&lane->chans[i]);
		if (!in_use)
			lane_free(lane);
	}
	t->retired.n = 0;
}

void chans_draw(struct timeline *t)
{
	for (size_t i = 0; i < t->changes.n; i++)
		draw_change(t, t->changes.at[i]);
	t->changes.n = 0;
	if (unlikely(t->retired.n))
		free_retired(t);
}

static inline bool has_chan(const struct track *track, const struct lane *lane)
{
	return track->slot[lane->kind] < lane->n_chans;
}

static NOINLINE void add_chans(struct timeline *t, struct lane *lane)
{
	u32 count = t->slots[lane->kind];

	vec_each(track, &t->tracks)
		if (lane->kind == LANE_CPU && ((*track)->spec.flags & TRACK_REPEATS) &&
		    !has_chan(*track, lane))
			vec_push(&t->repeating, change_of(*track, lane));
	lane->chans = xrealloc(lane->chans, count, sizeof(*lane->chans));
	memset(lane->chans + lane->n_chans, 0, (count - lane->n_chans) * sizeof(*lane->chans));
	lane->n_chans = count;
}

static inline struct chan *chan_of(struct track *track, struct lane *lane)
{
	if (unlikely(!has_chan(track, lane)))
		add_chans(track->timeline, lane);
	return chan_at(track, lane);
}

static ALWAYS_INLINE void show_here(struct track *track, struct lane *lane, struct chan *chan,
				    u64 value)
{
	chan->value = value;
	if (lane->row && !chan->dirty && (track->spec.flags & BIT(lane->kind))) {
		chan->dirty = true;
		vec_push(&track->timeline->changes, change_of(track, lane));
	}
}

static void list_sparse(struct track *track, struct lane *lane)
{
	struct chan *chan = chan_of(track, lane);

	if (chan->is_listed)
		return;
	chan->is_listed = true;
	lane->sparse = lane->sparse ?: NEW(track_list);
	vec_push(lane->sparse, track);

	struct track **place = vec_last(lane->sparse);

	for (; place > lane->sparse->at && place[-1]->slot[LANE_CPU] > track->slot[LANE_CPU];
	     place--)
		*place = place[-1];
	*place = track;
}

static void unlist_unused(struct lane *lane)
{
	size_t kept = 0;

	vec_each(track, lane->sparse) {
		struct chan *chan = chan_at(*track, lane);

		chan->is_listed = is_in_use(chan);
		if (chan->is_listed)
			lane->sparse->at[kept++] = *track;
	}
	lane->sparse->n = kept;
}

track_list lane_sparse_tracks(struct lane *lane, struct lane *other)
{
	if (lane->sparse)
		unlist_unused(lane);
	if (other && other->sparse) {
		unlist_unused(other);
		vec_each(track, other->sparse)
			list_sparse(*track, lane);
	}
	return lane->sparse ? *lane->sparse : (track_list){ 0 };
}

static NOINLINE void show_on_hosts(struct track *track, struct lane *lane, u64 value)
{
	bool is_sparse = track->spec.flags & TRACK_SPARSE;

	if (unlikely(is_sparse))
		list_sparse(track, lane);
	for (enum hosting by = 0; by < HOSTINGS; by++) {
		if (!(track->spec.flags & FOLLOWS(by)) || !lane->hosts[by])
			continue;
		if (unlikely(is_sparse))
			list_sparse(track, lane->hosts[by]);
		show_here(track, lane->hosts[by], chan_of(track, lane->hosts[by]), value);
	}
}

static ALWAYS_INLINE void show(struct track *track, struct lane *lane, struct chan *chan)
{
	u64 value =
		chan->depth ? chan->stack[MIN(chan->depth, NESTING_LIMIT) - 1].value : chan->base;

	if (value == chan->value)
		return;
	show_here(track, lane, chan, value);
	if (track->spec.flags & (FOLLOWS_THREAD | FOLLOWS_WORKER))
		show_on_hosts(track, lane, value);
}

static NOINLINE void make_room_and_set(struct track *track, struct lane *lane, u64 value)
{
	chan_of(track, lane);
	vec_reserve(&track->timeline->changes, 1);
	chan_set(track, lane, value);
}

void chan_set(struct track *track, struct lane *lane, u64 value)
{
	const struct timeline *t = track->timeline;

	/* With all that may allocate out of the way, the usual case saves no registers. */
	if (unlikely(!has_chan(track, lane) || t->changes.n + 1 > t->changes.room)) {
		make_room_and_set(track, lane, value);
		return;
	}

	struct chan *chan = chan_at(track, lane);

	chan->base = value;
	show(track, lane, chan);
}

void chan_restate(struct track *track, struct lane *lane)
{
	show(track, lane, chan_of(track, lane));
}

u64 chan_get(const struct track *track, const struct lane *lane)
{
	return has_chan(track, lane) ? chan_at(track, lane)->value : 0;
}

u32 chan_depth(const struct track *track, const struct lane *lane)
{
	return has_chan(track, lane) ? chan_at(track, lane)->depth : 0;
}

const struct level *chan_top(const struct track *track, const struct lane *lane)
{
	u32 depth = chan_depth(track, lane);

	return depth && depth <= NESTING_LIMIT ? &chan_at(track, lane)->stack[depth - 1] : NULL;
}

u64 chan_top_key(const struct track *track, const struct lane *lane)
{
	const struct chan *chan = has_chan(track, lane) ? chan_at(track, lane) : NULL;

	return chan && chan->depth ? chan->stack[MIN(chan->depth, NESTING_LIMIT) - 1].key : 0;
}

void chan_reset(struct track *track, struct lane *lane, u64 value)
{
	if (!has_chan(track, lane) && !value)
		return;
	chan_of(track, lane)->depth = 0;
	chan_set(track, lane, value);
}

/* One event may push the same level on several tracks. */
static NOINLINE void count_too_deep(struct timeline *t, struct deep_level level)
{
	t->too_deep += memcmp(&level, &t->last_too_deep, sizeof(level)) != 0;
	t->last_too_deep = level;
}

void chan_push(struct track *track, struct lane *lane, u64 value, u64 key)
{
	struct chan *chan = chan_of(track, lane);

	if (unlikely(chan->depth >= NESTING_LIMIT)) {
		count_too_deep(track->timeline,
			       (struct deep_level){ lane, track->timeline->now, chan->depth });
		chan->depth += chan->depth < UINT32_MAX;
		return;
	}
	if (unlikely(chan->depth == chan->room)) {
		chan->room = chan->room ? chan->room * 2 : 2;
		chan->stack = xrealloc(chan->stack, chan->room, sizeof(*chan->stack));
	}
	if (unlikely(track->spec.flags & TRACK_SPARSE))
		list_sparse(track, lane);
	chan->stack[chan->depth++] =
		(struct level){ value, key,
				track->timeline->muted ? U64_MAX : track->timeline->now };
	show(track, lane, chan);
}

bool chan_pop(struct track *track, struct lane *lane, u64 key)
{
	struct chan *chan = chan_of(track, lane);

	for (u32 depth = chan->depth; depth; depth--) {
		if (depth > NESTING_LIMIT || chan->stack[depth - 1].key == key) {
			chan->depth = depth - 1;
			show(track, lane, chan);
			return true;
		}
	}
	return false;
}

void chan_begin(struct track *track, struct lane *lane, u64 value, u64 key)
{
	if (chan_depth(track, lane) < NESTING_LIMIT)
		chan_push(track, lane, value, key);
	else
		track->timeline->too_deep++;
}

void chan_end(struct track *track, struct lane *lane, u64 key)
{
	struct chan *chan = chan_of(track, lane);

	for (u32 level = chan->depth; level--;) {
		if (chan->stack[level].key != key)
			continue;
		chan->depth--;
		memmove(&chan->stack[level], &chan->stack[level + 1],
			(chan->depth - level) * sizeof(*chan->stack));
		show(track, lane, chan);
		return;
	}
}

/* Paraver's tables skip what has no duration, and so count only the last point of an instant. */
static void count_covered(struct track *track, struct lane *lane)
{
	struct chan *chan = chan_of(track, lane);
	u64 after = track->timeline->now + 1;

	track->covered[lane->kind] += chan->base == after;
	chan->base = after;
}

void chan_point(struct track *track, struct lane *lane, u64 value)
{
	if (!lane || !lane->row || track->timeline->muted)
		return;
	if (track->spec.flags & TRACK_MAIN)
		count_covered(track, lane);
	draw_value(track->timeline, change_of(track, lane), value);
}

static inline void show_guest(struct track *track, struct lane *cpu, const struct lane *guest)
{
	struct chan *chan = chan_of(track, cpu);
	u64 value = guest ? chan_get(track, guest) : 0;

	if (value != chan->value)
		show_here(track, cpu, chan, value);
}

static NOINLINE void host_sparse(enum hosting by, struct lane *cpu, struct lane *guest)
{
	track_list sparse = lane_sparse_tracks(cpu, guest);

	vec_each(track, &sparse)
		if ((*track)->spec.flags & FOLLOWS(by))
			show_guest(*track, cpu, guest);
}

void lane_host(struct timeline *t, enum hosting by, struct lane *cpu, struct lane *guest)
{
	if (guest)
		guest->hosts[by] = cpu;
	vec_each(track, &t->followers[by])
		show_guest(*track, cpu, guest);
	if (unlikely(cpu->sparse || (guest && guest->sparse)))
		host_sparse(by, cpu, guest);
}

void lane_retire(struct timeline *t, struct lane *lane)
{
	vec_each(track, &t->tracks)
		if (((*track)->spec.flags & HAS_THREAD_CHANS) &&
		    !((*track)->spec.flags & TRACK_POINTS))
			chan_reset(*track, lane, 0);
	vec_push(&t->retired, lane);
}
