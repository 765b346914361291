/* Regions: the innermost that a thread or a fiber is in, on each channel. */
#include "model/marks.h"

#define CHANNEL_TYPES 75002000
#define NESTS (ON_CPUS | ON_THREADS | FOLLOWS_THREAD)

enum {
	UNKNOWN = 1
};
enum key {
	REGION = 1,
	FIBER
};

static const char *const labels[] = { "None", "Unknown", NULL };

static struct track regions = { 75000100, "regions", "Region", NESTS | TRACK_MAIN, labels };
static struct track waiting = { 75000101, "waiting", "Waiting for others", NESTS,
				LABELS("No", "Waiting") };

static struct track *track_of(const struct step *step, struct mark_name *channel)
{
	if (likely(!channel->text))
		return &regions;
	if (!channel->track) {
		const char *title =
			*channel->detail ? intern_format("%s: %s", channel->detail, channel->text)
					 : channel->text;

		channel->track = marks_track(step, CHANNEL_TYPES,
					     (struct track){ 0, track_file_name("channel", title),
							     title, NESTS | TRACK_MAIN, labels });
	}
	return channel->track;
}

static bool is_ours(const struct track *track)
{
	return track == &regions || track == &waiting || is_mark_track(track, CHANNEL_TYPES);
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
	size_t known = track->live.labels.n;
	u64 value = track_value(track, mark->name->text);
	const struct map *colors = &mark->channel->colors;

	if (unlikely(track->live.labels.n > known) && colors->n)
		track_color(track, value,
			    map_get(colors, (uintptr_t)mark->name) ?: map_get(colors, 0));
	return value;
}

/* The program counts its own depth, which tells what lies under the regions seen since a gap. */
static void check_depth(struct lane *lane, s32 depth)
{
	if (depth == NO_ID || likely((u32)depth == chan_depth(&regions, lane) &&
				     (depth || !chan_get(&regions, lane))))
		return;
	if (!depth || (u32)depth < chan_depth(&regions, lane)) {
		chan_reset(&regions, lane, 0);
		chan_reset(&waiting, lane, 0);
	}
	chan_set(&regions, lane, depth ? UNKNOWN : 0);
}

static void settle(const struct step *step, struct track *track)
{
	if (unlikely(step->thread->fiber)) {
		mirror(track, step->thread);
		mirror(&waiting, step->thread);
	}
}

static void begin(const struct step *step)
{
	const struct mark_payload *mark = step_mark(step);
	struct track *track = track_of(step, mark->channel);

	if (!step->thread)
		return;

	struct lane *lane = marks_lane(step->thread);

	/* Only a thread that has never run a fiber tells its depth. */
	step->thread->fiber_unknown &= mark->depth == NO_ID;
	check_depth(lane, mark->depth);
	if (track == &regions)
		lane_annotate(step_timeline(step), lane,
			      mark->waiting ? ANNOTATION_WAITING_BEGIN : ANNOTATION_REGION_BEGIN,
			      (uintptr_t)mark->name->text, chan_depth(track, lane));
	chan_push(track, lane, value_of(track, mark), REGION);
	if (track == &regions)
		chan_push(&waiting, lane, mark->waiting || chan_get(&waiting, lane), REGION);
	settle(step, track);
}

static void end(const struct step *step)
{
	struct track *track = track_of(step, step_mark(step)->channel);

	if (!step->thread)
		return;

	struct lane *lane = marks_lane(step->thread);

	if (chan_pop(track, lane, REGION) && track == &regions)
		lane_annotate(step_timeline(step), lane, ANNOTATION_REGION_END, 0,
			      chan_depth(track, lane));
	if (track == &regions)
		chan_pop(&waiting, lane, REGION);
	check_depth(lane, step_mark(step)->depth);
	settle(step, track);
}

static void switch_fiber(const struct step *step)
{
	const struct mark_name *fiber = step->thread->fiber;

	lane_annotate(step_timeline(step), &step->thread->lane, ANNOTATION_FIBER, 0,
		      fiber ? fiber->lane->row : 0);
	vec_each(track, &step_timeline(step)->tracks)
		if (is_ours(*track))
			mirror(*track, step->thread);
}

static void reset(const struct step *step, struct lane *lane, u64 value)
{
	vec_each(track, &step_timeline(step)->tracks)
		if (is_ours(*track))
			chan_reset(*track, lane, *track == &waiting ? 0 : value);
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
	if (step->thread)
		reset(step, &step->thread->lane, 0);
}

static const struct hook hooks[] = {
	{ "mark:begin", begin }, { "mark:end", end },		{ ON_FIBER, switch_fiber },
	{ ON_MARKS_LOST, lose }, { "task:exec", start_afresh },
};

const struct view view_regions = {
	"regions",
	"the program's marked regions, and a view for each of its channels",
	HOOKS(hooks),
	TRACKS(&regions, &waiting),
	.needs = "mark:begin",
};
