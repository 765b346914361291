/* Samples: the function, the line and the caller at each sample of time. */
#include "model/space.h"
#include "model/stacks.h"
#include "model/view.h"

enum {
	FUNCTION_TRACK,
	LINE_TRACK,
	CALLER_TRACK
};

static const struct track_spec tracks[] = {
	[FUNCTION_TRACK] = { TYPE_SAMPLE, "sampled-function", "Sampled function",
			     ON_CPUS | ON_THREADS | TRACK_POINTS | TRACK_MAIN, LABELS("None") },
	[LINE_TRACK] = { TYPE_SAMPLED_LINE, "sampled-line", "Sampled line",
			 ON_THREADS | TRACK_POINTS, LABELS("None") },
	[CALLER_TRACK] = { TYPE_SAMPLED_CALLER, "sampled-caller", "Caller of the sampled function",
			   ON_THREADS | TRACK_POINTS | TRACK_MAIN, LABELS("None") },
};

static const char *label_of(const struct step *step)
{
	struct place place = space_function(step->node, step->thread, step->event->ip);

	if (place.function)
		return place.function;
	if ((s64)step->event->ip < 0)
		return "kernel";
	return place.object ? base_name(place.object) : "unknown";
}

/* The caller of code in the kernel or in a runtime is the site in the program that led there. */
static void show_stack(const struct step *step, u32 stack)
{
	const struct stacks *stacks = step->node->model->stacks;
	const struct stack_frame *innermost = stack_frame(stacks, stack);
	u32 function = stack_not_inlined(stacks, stack), site = stack_site(stacks, stack);
	u32 caller = site && site < function ? site : stack_caller(stacks, function);
	struct track *lines = view_track(step, LINE_TRACK),
		     *callers = view_track(step, CALLER_TRACK);

	if (innermost->line)
		step_point(step, lines,
			   track_keyed(lines, stacks->all.at[stack].frame,
				       frame_label(stacks, innermost)));
	if (caller) {
		u32 id = stack_frame(stacks, caller)->function;

		step_point(step, callers, track_keyed(callers, id, function_label(stacks, id)));
	}
}

/* Under perf's --no-period a sample counts as 1, but a clock's period never changes. */
static u64 period_of(const struct step *step)
{
	const struct coverage *coverage = &step->node->coverage;

	if (step->event->period <= 1 && coverage->samples_count_ns)
		return coverage->sample_period ?: 1;
	return step->event->period ?: 1;
}

static void show(const struct step *step)
{
	struct timeline *timeline = step_timeline(step);
	const char *label = label_of(step);

	/* The text lasts as long as the node, so its address can be a key. */
	step_point(step, step_track(step),
		   track_keyed(step_track(step), (uintptr_t)label, intern(label)));
	if (!step->thread || !step->thread->lane.row || timeline->muted)
		return;

	u32 stack = stacks_take(step);
	u64 period = MIN(period_of(step), U64_MAX >> STACK_BITS);

	show_stack(step, stack);
	lane_annotate(timeline, &step->thread->lane, ANNOTATION_SAMPLE,
		      period << STACK_BITS | stack, step->cpu ? step->cpu->lane.row : 0);
}

static const struct hook hooks[] = {
	{ ROLE_PROFILE, show },
};

const struct view view_sampled = {
	"the function, its line and its caller at each sample of cycles or of a clock",
	HOOKS(hooks),
	TRACKS(tracks),
};
