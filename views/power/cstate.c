#include "views/power/cstate.h"

#include "model/timeline/palette.h"

#define CORE_AWAKE 15
#define CPUIDLE_STATES 10 /* the kernel's limit */
#define HINTS 256

enum {
	DEPTH_AWAKE,
	DEPTH_WITHOUT_HINT,
	DEPTH_OF_HINTS,
};

static u32 shade(u32 step)
{
	static const u32 ramp[] = { COLOR_RAMP };

	return ramp[MIN(step, COUNT(ramp) - 1)];
}

/* The C-state in a hint is one less than the hardware's number, so that 15 stands for C0. */
static struct cstate hinted(const char *name, u8 hint)
{
	u8 rank = hint + 0x10;
	/* As in Intel's tables: polling, C1, C1E, and then a step for each C-state. */
	u32 step = rank / 0x10 + (rank > 0x10);

	return (struct cstate){ name, DEPTH_OF_HINTS + rank, step, shade(step) };
}

static struct cstate unnamed_hint(u8 hint)
{
	return hinted(intern_format("hint 0x%02x", hint), hint);
}

static struct cstate indexed(const char *name, u32 index)
{
	return (struct cstate){ name, DEPTH_WITHOUT_HINT, index, shade(index) };
}

static struct cstate unnamed_index(u32 index)
{
	return indexed(intern_format("state %u", index), index);
}

static struct cstate awake(void)
{
	return (struct cstate){ intern("C0"), DEPTH_AWAKE, .color = COLOR_BLUE };
}

/* cpuidle lists its states by depth, so one without a hint is as deep as those before it. */
static struct cstate listed(const idle_table *table, const struct idle_state *state)
{
	struct cstate cstate = state->hint == NO_ID ? indexed(state->name, state->index)
						    : hinted(state->name, state->hint);

	cstate.index = state->index;
	vec_each(other, table)
		if (state->hint == NO_ID && other->hint != NO_ID && other->index < state->index)
			cstate.depth = MAX(cstate.depth, hinted(NULL, other->hint).depth);
	return cstate;
}

struct cstate cstate_of_index(const struct node *node, u32 index)
{
	vec_each(state, &node->idle_states)
		if (state->index == index)
			return listed(&node->idle_states, state);
	return unnamed_index(index);
}

struct cstate cstate_of_hint(const struct node *node, u8 hint)
{
	vec_each(state, &node->idle_states)
		if (state->hint == hint)
			return listed(&node->idle_states, state);
	return unnamed_hint(hint);
}

struct cstate cstate_of_core(const struct node *node, u8 cstate)
{
	return cstate == CORE_AWAKE ? awake() : cstate_of_hint(node, cstate << 4);
}

static int by_depth(const void *pa, const void *pb)
{
	const struct cstate *a = pa, *b = pb;
	int order = COMPARE(a->depth, b->depth) ?: COMPARE(a->index, b->index);

	return order ?: strcmp(a->name, b->name);
}

/* Each name has two numbers. The second is for when the hardware chose the C-state. */
static u64 number_of(struct cstate_numbers *numbers, const char *name)
{
	if (!map_get(&numbers->by_name, (uintptr_t)name))
		map_put(&numbers->by_name, (uintptr_t)name, FIRST_CSTATE + 2 * numbers->by_name.n);
	return map_get(&numbers->by_name, (uintptr_t)name);
}

/* Which C-states occur shows only as PT is decoded, so all that may occur get a number now. */
void cstate_numbers_open(void *state, struct model *model)
{
	VEC(struct cstate) all = { 0 };

	vec_push(&all, awake());
	for (u32 index = 0; index < CPUIDLE_STATES; index++)
		vec_push(&all, unnamed_index(index));
	for (u32 hint = 0; hint < HINTS; hint++)
		vec_push(&all, unnamed_hint(hint));
	vec_each(table, &model->survey.idle_tables)
		vec_each(idle_state, table)
			vec_push(&all, listed(table, idle_state));
	vec_sort(&all, by_depth);
	vec_each(cstate, &all)
		number_of(state, cstate->name);
	vec_free(&all);
}

void cstate_numbers_close(void *state)
{
	map_free(&((struct cstate_numbers *)state)->by_name);
}

u64 cstate_label(const struct step *step, struct track *track, struct cstate cstate)
{
	u64 value = number_of(view_state(step), cstate.name) + cstate.by_hardware;

	if (value < track->colors.n && track->colors.at[value])
		return value;
	track_label(track, value,
		    intern_format("%s%s", cstate.name, cstate.by_hardware ? " (by hardware)" : ""));
	vec_last(&track->labels)->kind = cstate.index;
	track_color(track, value, cstate.color);
	return value;
}

void pt_gap_begins(const struct step *step)
{
	if (step_lost_pt(step))
		chan_set(step_track(step), &step->cpu->lane, step_track(step)->spec.unknown);
}

void pt_gap_ends(const struct step *step)
{
	struct track *track = step_track(step);

	for (enum loss_kind kind = LOSS_RECORDS; kind < LOSS_KINDS; kind++)
		if (step->cpu->gaps[kind] && loss_is_in_pt(kind))
			return;
	if (step_lost_pt(step) && chan_get(track, &step->cpu->lane) == track->spec.unknown)
		chan_set(track, &step->cpu->lane, 0);
}
