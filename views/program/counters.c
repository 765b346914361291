/* The program's own counters: a view for each. */
#include "model/marks.h"

#define LARGEST 9e18

/* A counter's value on one lane. Changes are summed before they are rounded. */
struct total {
	double amount;
	u32 losses; /* how many gaps the lane had had when the amount was last known */
};

struct counter {
	const struct mark_name *name;
	struct track *track; /* NULL until it is drawn */
	struct track *unknown_track; /* 0 is a value like any other, so a gap needs its own track */
	struct map totals; /* by lane; for a fiber, by its own lane */
};

struct counters {
	struct map by_name;
};

static struct counter *counter_of(const struct step *step, const struct mark_name *name)
{
	struct counters *counters = view_state(step);
	struct counter *counter = map_ptr(&counters->by_name, (uintptr_t)name);

	if (unlikely(!counter)) {
		map_put_ptr(&counters->by_name, (uintptr_t)name, counter = NEW(struct counter));
		counter->name = name;
	}
	return counter;
}

static struct track *track_of(const struct step *step, struct counter *counter)
{
	const struct mark_name *name = counter->name;

	if (likely(counter->track))
		return counter->track;

	struct track_spec spec = {
		.name = track_file_name("counter", name->text),
		.title = *name->detail ? intern_format("%s (%s)", name->text, name->detail)
				       : name->text,
		.flags = ON_THREADS | TRACK_QUANTITY,
		.decimals = name->decimals,
	};

	return counter->track = marks_track(step, TYPE_RANGE(TYPE_MARKED_COUNTER), spec);
}

static u64 scaled(double amount, u32 decimals)
{
	while (decimals--)
		amount *= 10;
	if (__builtin_isnan(amount))
		return 0;
	return (u64)(s64)(amount < 0 ? MAX(amount, -LARGEST) - 0.5 : MIN(amount, LARGEST) + 0.5);
}

static void draw_known(const struct step *step, struct counter *counter, struct lane *lane,
		       bool known)
{
	static const char *const labels[] = { "None", "Unknown", NULL };

	if (unlikely(!known && !counter->unknown_track)) {
		struct track_spec spec = {
			.name = track_file_name("unknown", counter->name->text),
			.title = intern_format("%s is unknown", counter->name->text),
			.flags = ON_THREADS,
			.fixed = labels,
		};

		counter->unknown_track =
			marks_track(step, TYPE_RANGE(TYPE_MARKED_COUNTER_UNKNOWN), spec);
	}
	if (counter->unknown_track)
		chan_reset(counter->unknown_track, lane, !known);
}

/* Shows 0 for every counter that a lane can have: shared ones on a process's, else the others. */
static void blank(const struct step *step, struct lane *lane, bool known)
{
	bool shared = lane == &step->thread->process->lane;

	vec_each(name, &step->node->marks.counters) {
		struct counter *counter = counter_of(step, *name);

		if ((*name)->shared != shared)
			continue;
		if (counter->track)
			chan_reset(counter->track, lane, 0);
		draw_known(step, counter, lane, known);
	}
}

static void forget(const struct step *step, struct lane *lane)
{
	blank(step, lane, false);
}

/* The memo says whether the amount is a change. */
static void show(const struct step *step)
{
	const struct mark_name *name = step_mark(step)->name;
	struct counter *counter = counter_of(step, name);

	if (!step->thread || (step->thread->fiber_unknown && !name->shared))
		return;

	struct lane *lane = name->shared ? &step->thread->process->lane : marks_lane(step->thread);
	const struct fiber *fiber = name->shared ? NULL : step->thread->fiber;
	u64 key = (uintptr_t)(fiber ? fiber->own : lane);
	struct total *total = map_ptr(&counter->totals, key);

	if (unlikely(!total))
		map_put_ptr(&counter->totals, key, total = NEW(struct total));
	if (!step->binding->memo)
		*total = (struct total){ 0, lane->losses };
	total->amount += step_mark(step)->amount;
	if (name->shared && marks_go_unseen(step->node, step->thread)) {
		lane->losses++;
		forget(step, lane);
	}
	draw_known(step, counter, lane, total->losses == lane->losses);
	if (total->losses == lane->losses)
		chan_set(track_of(step, counter), lane, scaled(total->amount, name->decimals));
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
		struct total *total = map_ptr(&counter_of(step, *name)->totals, (uintptr_t)lane);

		if (total)
			*total = (struct total){ 0, lane->losses };
	}
}

static void start_afresh(const struct step *step)
{
	if (!step->thread || marks_were_written_over(step))
		return;
	start_at_zero(step, &step->thread->lane);
	start_at_zero(step, &step->thread->process->lane);
}

static void close_counters(void *state)
{
	struct counters *counters = state;

	map_each(slot, &counters->by_name)
		map_free_all(&((struct counter *)slot->ptr)->totals);
	map_free_all(&counters->by_name);
}

static const struct hook hooks[] = {
	{ "mark:set", show },
	{ "mark:add", show, .value = true },
	{ ON_MARKS_LOST, lose },
	{ "task:exec", start_afresh },
};

const struct view view_program_counters = {
	"a view for each of the program's own counters",
	HOOKS(hooks),
	STATE(struct counters),
	.close = close_counters,
};
