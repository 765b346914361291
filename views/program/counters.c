/* The program's own counters: a view for each. */
#include "model/marks.h"

#define COUNTER_TYPES 75003000
#define UNKNOWN_TYPES 75005000 /* 0 is a value like any other, so a gap needs a type of its own */
#define LARGEST 9e18

/* Changes are summed before they are rounded. */
struct total {
	double amount;
	u32 losses; /* its lane's, when it was last known */
};

static struct track *track_of(const struct step *step, struct mark_name *counter)
{
	if (unlikely(!counter->track))
		counter->track = marks_track(
			step, COUNTER_TYPES,
			(struct track){ 0, track_file_name("counter", counter->text),
					*counter->detail ? intern_format("%s (%s)", counter->text,
									 counter->detail)
							 : counter->text,
					ON_THREADS | TRACK_QUANTITY,
					.decimals = counter->decimals });
	return counter->track;
}

static u64 scaled(double amount, u32 decimals)
{
	while (decimals--)
		amount *= 10;
	if (__builtin_isnan(amount))
		return 0;
	return (u64)(s64)(amount < 0 ? MAX(amount, -LARGEST) - 0.5 : MIN(amount, LARGEST) + 0.5);
}

static void draw_known(const struct step *step, struct mark_name *counter, struct lane *lane,
		       bool known)
{
	static const char *const labels[] = { "None", "Unknown", NULL };

	if (unlikely(!known && !counter->unknown_track))
		counter->unknown_track =
			marks_track(step, UNKNOWN_TYPES,
				    (struct track){ 0, track_file_name("unknown", counter->text),
						    intern_format("%s is unknown", counter->text),
						    ON_THREADS, labels });
	if (counter->unknown_track)
		chan_reset(counter->unknown_track, lane, !known);
}

static void blank(const struct step *step, struct lane *lane, bool known)
{
	bool shared = lane == &step->thread->process->lane;

	vec_each(counter, &step->node->marks.counters) {
		if ((*counter)->shared != shared)
			continue;
		if ((*counter)->track)
			chan_reset((*counter)->track, lane, 0);
		draw_known(step, *counter, lane, known);
	}
}

static void forget(const struct step *step, struct lane *lane)
{
	blank(step, lane, false);
}

/* The memo says whether the amount is a change. */
static void show(const struct step *step)
{
	struct mark_name *counter = step_mark(step)->name;

	if (!step->thread || (step->thread->fiber_unknown && !counter->shared))
		return;

	struct lane *lane =
		counter->shared ? &step->thread->process->lane : marks_lane(step->thread);
	struct total *total = map_ptr(&counter->totals, (uintptr_t)lane);

	if (unlikely(!total))
		map_put_ptr(&counter->totals, (uintptr_t)lane, total = NEW(struct total));
	if (!step->binding->memo)
		*total = (struct total){ 0, lane->losses };
	total->amount += step_mark(step)->amount;
	if (counter->shared && marks_go_unseen(step->node, step->thread)) {
		lane->losses++;
		forget(step, lane);
	}
	draw_known(step, counter, lane, total->losses == lane->losses);
	if (total->losses == lane->losses)
		chan_set(track_of(step, counter), lane, scaled(total->amount, counter->decimals));
}

static void lose(const struct step *step)
{
	marks_each_lost(step, forget);
	forget(step, &step->thread->process->lane);
}

static void start_at_zero(const struct step *step, struct lane *lane)
{
	blank(step, lane, true);
	vec_each(name, &step->node->marks.counters) {
		struct total *total = map_ptr(&(*name)->totals, (uintptr_t)lane);

		if (total)
			*total = (struct total){ 0, lane->losses };
	}
}

static void start_afresh(const struct step *step)
{
	if (!step->thread)
		return;
	start_at_zero(step, &step->thread->lane);
	start_at_zero(step, &step->thread->process->lane);
}

static const struct hook hooks[] = {
	{ "mark:set", show },
	{ "mark:add", show, .value = true },
	{ ON_MARKS_LOST, lose },
	{ "task:exec", start_afresh },
};

const struct view view_program_counters = {
	"counters",
	"a view for each of the program's own counters",
	HOOKS(hooks),
	.needs = "mark:set",
};
