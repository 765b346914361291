/* Regions: the innermost that a thread or a fiber is in, on each channel. */
#include "model/marks.h"

#define NESTS (ON_CPUS | ON_THREADS | FOLLOWS_THREAD)
#define AT_ENDS (ON_THREADS | TRACK_POINTS | TRACK_AUXILIARY)

enum {
	UNKNOWN = 1
};
enum key {
	REGION = 1,
	FIBER
};

static const char *const labels[] = { "None", "Unknown", NULL };

enum {
	REGIONS_TRACK,
	WAITING_TRACK,
	ENDED_TRACK,
	DURATION_TRACK,
};

static const struct track_spec tracks[] = {
	[REGIONS_TRACK] = { TYPE_REGION, "regions", "Region", NESTS | TRACK_MAIN, labels,
			    .unknown = UNKNOWN },
	[WAITING_TRACK] = { TYPE_WAITING, "waiting", "Waiting for others", NESTS,
			    LABELS("No", "Waiting") },
	[ENDED_TRACK] = { TYPE_ENDED_REGION, "ended-region", "Region that ends", AT_ENDS,
			  LABELS("None") },
	[DURATION_TRACK] = { TYPE_REGION_DURATION, "region-durations", "Region duration (us)",
			     AT_ENDS | TRACK_QUANTITY, .decimals = 3 },
};

struct channels {
	struct map tracks; /* by channel */
};

static struct track *track_of(const struct step *step, const struct mark_name *channel)
{
	if (likely(!channel->text))
		return view_track(step, REGIONS_TRACK);

	struct channels *channels = view_state(step);
	struct track *track = map_ptr(&channels->tracks, (uintptr_t)channel);

	if (track)
		return track;

	struct track_spec spec = { .title = channel->text,
				   .flags = NESTS | TRACK_MAIN | TRACK_SPARSE,
				   .fixed = labels };

	if (*channel->detail)
		spec.title = intern_format("%s: %s", channel->detail, channel->text);
	spec.name = track_file_name("channel", spec.title);
	track = marks_track(step, TYPE_RANGE(TYPE_CHANNEL), spec);
	map_put_ptr(&channels->tracks, (uintptr_t)channel, track);
	return track;
}

static bool is_ours(const struct track *track)
{
	u32 type = track->spec.type;

	return type == TYPE_REGION || type == TYPE_WAITING ||
	       type_in_range(type, TYPE_RANGE(TYPE_CHANNEL));
}

/* While a thread runs a fiber, its row and its CPU's show the fiber's value. */
static void mirror(struct track *track, struct thread *thread)
{
	chan_pop(track, &thread->lane, FIBER);
	if (thread->fiber)
		chan_push(track, &thread->lane, chan_get(track, thread->fiber->lane), FIBER);
}

static u64 value_of(struct track *track, const struct mark_payload *mark)
{
	size_t known = track->labels.n;
	u64 value = track_value(track, mark->name->text);
	const struct map *colors = &mark->channel->colors;

	if (unlikely(track->labels.n > known) && colors->n)
		track_color(track, value,
			    map_get(colors, (uintptr_t)mark->name) ?: map_get(colors, 0));
	return value;
}

/*
 * A mark has the program's own count of open regions. After a gap, that tells whether unknown
 * regions lie under the known ones.
 */
static void check_depth(const struct step *step, struct lane *lane, s32 depth)
{
	struct track *regions = view_track(step, REGIONS_TRACK);

	if (depth == NO_ID ||
	    likely((u32)depth == chan_depth(regions, lane) && (depth || !chan_get(regions, lane))))
		return;
	if (!depth || (u32)depth < chan_depth(regions, lane)) {
		chan_reset(regions, lane, 0);
		chan_reset(view_track(step, WAITING_TRACK), lane, 0);
	}
	chan_set(regions, lane, depth ? UNKNOWN : 0);
}

static void mirror_fiber(const struct step *step, struct track *track)
{
	if (unlikely(step->thread->fiber)) {
		mirror(track, step->thread);
		mirror(view_track(step, WAITING_TRACK), step->thread);
	}
}

static void begin(const struct step *step)
{
	const struct mark_payload *mark = step_mark(step);
	struct track *track = track_of(step, mark->channel);

	if (!step->thread)
		return;

	struct lane *lane = marks_lane(step->thread);
	struct track *waiting = view_track(step, WAITING_TRACK);
	bool is_region = track == view_track(step, REGIONS_TRACK);

	/* Only a thread that has never run a fiber tells its depth. */
	step->thread->fiber_unknown &= mark->depth == NO_ID;
	check_depth(step, lane, mark->depth);
	if (is_region)
		lane_annotate(step_timeline(step), lane,
			      mark->waiting ? ANNOTATION_WAITING_BEGIN : ANNOTATION_REGION_BEGIN,
			      timeline_name_id(step_timeline(step), mark->name->text),
			      chan_depth(track, lane));
	chan_push(track, lane, value_of(track, mark), REGION);
	if (is_region)
		chan_push(waiting, lane, mark->waiting || chan_get(waiting, lane), REGION);
	mirror_fiber(step, track);
}

/* An inner region cuts the outer one's value into pieces, so Paraver cannot time it by itself. */
static void show_duration(const struct step *step, struct lane *lane)
{
	const struct track *regions = view_track(step, REGIONS_TRACK);
	const struct level *open = chan_top(regions, lane);
	struct track *ended = view_track(step, ENDED_TRACK);
	u64 now = step_timeline(step)->now;

	if (!open || open->key != REGION || open->since >= now)
		return;
	chan_point(ended, lane,
		   track_keyed(ended, open->value, regions->labels.at[open->value].text));
	chan_point(view_track(step, DURATION_TRACK), lane, now - open->since);
}

static void end(const struct step *step)
{
	struct track *track = track_of(step, step_mark(step)->channel);

	if (!step->thread)
		return;

	struct lane *lane = marks_lane(step->thread);
	struct track *waiting = view_track(step, WAITING_TRACK);
	bool is_region = track == view_track(step, REGIONS_TRACK);

	if (is_region)
		show_duration(step, lane);
	if (chan_pop(track, lane, REGION) && is_region)
		lane_annotate(step_timeline(step), lane, ANNOTATION_REGION_END, 0,
			      chan_depth(track, lane));
	if (is_region)
		chan_pop(waiting, lane, REGION);
	check_depth(step, lane, step_mark(step)->depth);
	mirror_fiber(step, track);
}

static void switch_fiber(const struct step *step)
{
	const struct fiber *fiber = step->thread->fiber;

	lane_annotate(step_timeline(step), &step->thread->lane, ANNOTATION_FIBER, 0,
		      fiber ? fiber->lane->row : 0);
	mirror(view_track(step, REGIONS_TRACK), step->thread);
	mirror(view_track(step, WAITING_TRACK), step->thread);

	track_list channels = lane_sparse_tracks(&step->thread->lane, fiber ? fiber->lane : NULL);

	vec_each(track, &channels)
		mirror(*track, step->thread);
}

static void reset(const struct step *step, struct lane *lane, u64 value)
{
	vec_each(track, &step_timeline(step)->tracks)
		if (is_ours(*track))
			chan_reset(*track, lane,
				   *track == view_track(step, WAITING_TRACK) ? 0 : value);
}

static void forget(const struct step *step, struct lane *lane)
{
	reset(step, lane, UNKNOWN);
}

static void lose(const struct step *step)
{
	/* A channel's first mark may be among those lost. */
	vec_each(channel, &step->node->marks.channels)
		track_of(step, *channel);
	marks_each_lost(step, forget);
}

static void start_afresh(const struct step *step)
{
	if (step->thread && !marks_were_written_over(step))
		reset(step, &step->thread->lane, 0);
}

static void close_channels(void *state)
{
	map_free(&((struct channels *)state)->tracks);
}

static const struct hook hooks[] = {
	{ "mark:begin", begin }, { "mark:end", end },		{ ON_FIBER, switch_fiber },
	{ ON_MARKS_LOST, lose }, { "task:exec", start_afresh },
};

const struct view view_regions = {
	"the program's marked regions, and a view for each of its channels",
	HOOKS(hooks),
	TRACKS(tracks),
	STATE(struct channels),
	.close = close_channels,
};
