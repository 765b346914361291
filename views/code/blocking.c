/* Blocking site: the function and the line at which a thread sleeps. */
#include "model/stacks.h"
#include "model/view.h"

static const struct track_spec sites = {
	TYPE_BLOCKING_SITE,	 "blocking-site", "Blocking site",
	ON_THREADS | TRACK_MAIN, LABELS("None"),
};

/* A thread's stack may come just before the record of its switch, or just after the tracepoint. */
struct blocking {
	struct map left_at; /* by thread: its stack, from its switch until it runs again */
};

static void draw(const struct step *step, struct thread *thread)
{
	const struct blocking *blocking = view_state(step);
	const struct stacks *stacks = step->node->model->stacks;
	struct track *track = step_track(step);
	bool sleeps = thread->state == STATE_BLOCKED || thread->state == STATE_UNINTERRUPTIBLE;
	u32 stack = sleeps ? map_get(&blocking->left_at, (uintptr_t)thread) : 0;
	u32 site = stack_site(stacks, stack);

	chan_set(track, &thread->lane,
		 site ? track_keyed(track, stacks->all.at[site].frame,
				    frame_label(stacks, stack_frame(stacks, site)))
		      : 0);
}

static bool has_row(const struct thread *thread)
{
	return thread && thread->lane.row;
}

static void leave(const struct step *step)
{
	struct blocking *blocking = view_state(step);

	/* Until its exec, the program is pt-record. */
	if (!has_row(step->thread) || step->thread->exiting ||
	    streq(step->thread->comm ?: "", "pt-record"))
		return;

	u32 stack = stacks_take(step);

	map_put(&blocking->left_at, (uintptr_t)step->thread, stack);
	lane_annotate_state(step_timeline(step), &step->thread->lane, ANNOTATION_LEFT_AT, stack);
	draw(step, step->thread);
}

static void forget(const struct step *step)
{
	struct blocking *blocking = view_state(step);

	if (!has_row(step->thread))
		return;
	map_remove(&blocking->left_at, (uintptr_t)step->thread);
	draw(step, step->thread);
}

static void follow_record(const struct step *step)
{
	if (!step_payload(step, struct switch_payload)->out)
		forget(step);
	else if (has_row(step->thread))
		draw(step, step->thread);
}

static struct thread *woken_thread(const struct step *step)
{
	return node_kernel_thread(step->node, NULL, (s32)step_number(step, 0));
}

static void follow_wakeup(const struct step *step)
{
	if (has_row(woken_thread(step)))
		draw(step, woken_thread(step));
}

/* A thread that an interrupt happens to hit has woken nobody. */
static void note_waker(const struct step *step)
{
	bool by_interrupt = step_field(step, 1) && (step_number(step, 1) & IN_INTERRUPT);

	if (has_row(step->thread) && has_row(woken_thread(step)) && !by_interrupt &&
	    !step_timeline(step)->muted)
		lane_annotate(step_timeline(step), &woken_thread(step)->lane, ANNOTATION_WOKEN_FROM,
			      stacks_take(step), 0);
}

static const struct hook hooks[] = {
	{ ROLE_SWITCH_STACKS, leave },
	{ ROLE_WAKER_STACKS, note_waker, FIELDS("pid", "common_flags?") },
	{ "task:switch", follow_record },
	{ "sched:sched_wak*", follow_wakeup, FIELDS("pid") },
	{ ON_SWITCH, forget },
	{ ON_FORGET, forget },
};

static void close_blocking(void *state)
{
	map_free(&((struct blocking *)state)->left_at);
}

const struct view view_blocking = {
	"the function and the line at which each thread sleeps",
	HOOKS(hooks),
	TRACK(sites),
	STATE(struct blocking),
	.close = close_blocking,
};
