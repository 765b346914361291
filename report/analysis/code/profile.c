#include "report/analysis/code/profile.h"

static struct function_time *time_of(struct profile *profile, u32 stack)
{
	u32 function = stack_frame(profile->stacks, stack)->function;

	if (!map_get(&profile->places, function)) {
		vec_push(&profile->functions, (struct function_time){ function });
		map_put(&profile->places, function, profile->functions.n);
	}
	return &profile->functions.at[map_get(&profile->places, function) - 1];
}

void profile_add(struct profile *profile, u32 stack, u64 amount)
{
	const struct stacks *stacks = profile->stacks;

	profile->all += amount;
	profile->n_stacks++;
	time_of(profile, stack_not_inlined(stacks, stack))->self += amount;
	for (; stack; stack = stack_caller(stacks, stack)) {
		if (stack_frame(stacks, stack)->function == FUNCTION_CUT) {
			profile->cut += amount;
			continue;
		}

		struct function_time *time = time_of(profile, stack);

		time->total += time->last_stack == profile->n_stacks ? 0 : amount;
		time->last_stack = profile->n_stacks;
	}
}

void profile_add_samples(struct profile *profile, const struct map *ledger)
{
	map_each(slot, ledger)
		if (item_of(slot->key) == ITEM_SAMPLED_AT)
			profile_add(profile, who_of(slot->key), slot->value);
}

static int by_time(const void *pa, const void *pb)
{
	const struct function_time *a = pa, *b = pb;

	return COMPARE(b->self, a->self) ?: COMPARE(b->total, a->total) ?: COMPARE(a->function, b->function);
}

void profile_sort(struct profile *profile)
{
	vec_sort(&profile->functions, by_time);
}

void profile_free(struct profile *profile)
{
	vec_free(&profile->functions);
	map_free(&profile->places);
}

static bool samples_kernel(const struct stacks *stacks)
{
	vec_each(function, &stacks->functions)
		if (function->in_kernel)
			return true;
	return false;
}

/* Cycles become time by how long the threads ran, or else by the rate that was asked for. */
double sample_ns(const struct trace *trace)
{
	const struct coverage *coverage = &trace->model->nodes.at[0]->coverage;
	u64 periods = 0, by_rate = 0, running = 0, totals[ITEMS];

	if (coverage->samples_count_ns || !trace->model->stacks)
		return 1;
	vec_each(thread, &trace->rows.threads) {
		ledger_totals(lifetime_ledger(thread), totals);
		if (!thread->of_program || !totals[ITEM_SAMPLES])
			continue;
		periods += totals[ITEM_SAMPLED_AT];
		by_rate += totals[ITEM_SAMPLES] * coverage->sample_period;
		running += thread->in_state[STATE_RUNNING];
	}
	/* Without privilege the kernel is not sampled, although its time is running time. */
	if (by_rate && (!running || !samples_kernel(trace->model->stacks)))
		running = MIN(running ?: U64_MAX, by_rate);
	return periods ? (double)running / (double)periods : 1;
}

struct top_frame top_frame(const struct stacks *stacks, const struct map *by_stack,
			   u32 (*pick)(const struct stacks *stacks, u32 stack))
{
	struct map by_frame = { 0 };
	struct map_slot top = { 0 };
	u64 all = 0;

	map_each(slot, by_stack) {
		u32 picked = slot->key ? pick(stacks, slot->key) : 0;

		all += slot->value;
		if (picked)
			map_add(&by_frame, stacks->all.at[picked].frame, slot->value);
	}
	map_each(slot, &by_frame)
		if (slot->value > top.value || (slot->value == top.value && slot->key < top.key))
			top = *slot;
	map_free(&by_frame);
	return (struct top_frame){ top.value ? &stacks->frames.at[top.key] : NULL, top.value, all };
}

const char *site_clause(const struct trace *trace, const char *lead, const struct map *by_stack)
{
	const struct stacks *stacks = trace->model->stacks;
	struct top_frame top = top_frame(stacks, by_stack, stack_site);

	if (!top.frame || top.amount < top.all / 3)
		return "";
	return intern_format("%s%s%s", top.amount < top.all - top.all / 10 ? ", much of it" : "",
			     lead, frame_label(stacks, top.frame));
}

const char *stack_clause(const struct trace *trace, const char *lead, u32 stack)
{
	const struct stacks *stacks = trace->model->stacks;
	u32 site = stack ? stack_site(stacks, stack) : 0;

	return site ? intern_format("%s%s", lead, frame_label(stacks, stack_frame(stacks, site)))
		    : "";
}
