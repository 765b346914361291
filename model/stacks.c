#include "model/stacks.h"

#include "lib/diag.h"
#include "lib/symbols/names.h"
#include "model/libraries.h"
#include "model/space.h"

#define STACKS_LIMIT 1000000 /* beyond it, a new stack keeps only its innermost function */

/* The first two frames are those of the first two functions. */
static struct stacks *stacks_new(void)
{
	struct stacks *s = NEW(struct stacks);

	vec_push(&s->all, (struct stack){ 0 });
	for (u32 function = 0; function <= FUNCTION_CUT; function++) {
		vec_push(&s->functions, (struct function){ 0 });
		vec_push(&s->frames, (struct stack_frame){ function, OWNED_BY_NOBODY });
	}
	return s;
}

static u32 function_id(struct stacks *s, struct function function)
{
	const char *const texts[] = { function.name, function.object, function.source };

	for (u64 key = hash_bytes((const u8 *)texts, sizeof(texts));; key++) {
		u32 id = map_get(&s->function_ids, key);

		if (!id) {
			map_put(&s->function_ids, key, s->functions.n);
			return vec_push(&s->functions, function);
		}

		const struct function *known = &s->functions.at[id];

		if (known->name == function.name && known->object == function.object &&
		    known->source == function.source)
			return id;
	}
}

static u32 frame_id(struct stacks *s, struct stack_frame frame)
{
	const u64 words[] = { frame.function, frame.owner, frame.is_inlined,
			      (uintptr_t)frame.line };

	for (u64 key = hash_bytes((const u8 *)words, sizeof(words));; key++) {
		u32 id = map_get(&s->frame_ids, key);

		if (!id) {
			map_put(&s->frame_ids, key, s->frames.n);
			return vec_push(&s->frames, frame);
		}

		const struct stack_frame *known = &s->frames.at[id];

		if (known->function == frame.function && known->owner == frame.owner &&
		    known->is_inlined == frame.is_inlined && known->line == frame.line)
			return id;
	}
}

static NOINLINE u64 add_site(struct model *model, const struct code_site *site)
{
	struct stacks *s = model->stacks;
	const char *object = base_name(site->object ?: "");
	struct function function = { space_name(model, site->symbol),
				     /* Each process has a map of its own for the same code. */
				     intern(ends_with(object, ".map") ? "[JIT]" : object),
				     site->declared, site->in_kernel };
	struct stack_frame frame = { function_id(s, function), owner_of_site(site, function.name),
				     site->inlined_in };
	u32 without_line = frame_id(s, frame);

	frame.line = site->line;
	map_put(&s->frames_by_site, (uintptr_t)site, key_pair(frame_id(s, frame), without_line));
	return map_get(&s->frames_by_site, (uintptr_t)site);
}

/* A stripped program's _start has no name, but it is the frame that calls the C library's start. */
static void disown_start(struct stacks *s)
{
	u64 *outermost = vec_last(&s->pending);
	struct stack_frame frame = s->frames.at[(u32)*outermost];

	if (s->pending.n > 1 && frame.owner == OWNED_BY_PROGRAM &&
	    !s->functions.at[frame.function].name &&
	    s->frames.at[(u32)outermost[-1]].owner == OWNED_BY_C_LIBRARY) {
		frame.owner = OWNED_BY_C_LIBRARY;
		*outermost = key_pair(frame_id(s, frame), frame_id(s, frame));
	}
}

/* Lists the frames of the unwound stack, the innermost first, as in frames_by_site. */
static void list_frames(struct model *model)
{
	struct stacks *s = model->stacks;

	s->pending.n = 0;
	for (size_t i = 0; i < s->unwound.n; i++) {
		const struct code_site *site = s->unwound.frames[i].site;

		if (!site)
			vec_push(&s->pending, key_pair(FUNCTION_UNMAPPED, FUNCTION_UNMAPPED));
		for (; site; site = site->inlined_in)
			vec_push(&s->pending, map_get(&s->frames_by_site, (uintptr_t)site)
						      ?: add_site(model, site));
	}
	if (s->unwound.end == STACK_CUT)
		vec_push(&s->pending, key_pair(FUNCTION_CUT, FUNCTION_CUT));
	else
		disown_start(s);
}

static size_t find_site(const struct stacks *s)
{
	size_t site = 0;

	for (size_t i = 0; i < s->pending.n; i++)
		if (s->frames.at[(u32)s->pending.at[i]].owner <
		    s->frames.at[(u32)s->pending.at[site]].owner)
			site = i;
	return site;
}

/* Returns 0 if the stack is new and the tree has @limit stacks. */
static u32 call(struct stacks *s, u32 caller, u32 frame, size_t limit)
{
	u32 id = map_get(&s->stack_ids, key_pair(frame, caller));

	if (likely(id) || s->all.n >= limit)
		return id;
	map_put(&s->stack_ids, key_pair(frame, caller), s->all.n);
	return vec_push(&s->all, (struct stack){ caller, frame });
}

static void note_full(struct stacks *s, size_t limit)
{
	if (!s->is_full)
		diag_warn(
			"the call stacks have more than %zu different frames, so some are cut short\n"
			"  Convert a part of the recording, with --time or --pid.",
			limit);
	s->is_full = true;
}

static u32 add_innermost(struct stacks *s)
{
	const size_t most = BIT(STACK_BITS);
	const u64 *frame = s->pending.at;

	note_full(s, STACKS_LIMIT);
	while (s->frames.at[(u32)*frame].is_inlined)
		frame++;

	u32 cut = call(s, 0, FUNCTION_CUT, most);

	return call(s, cut, (u32)*frame, most) ?: cut;
}

u32 stacks_take(const struct step *step)
{
	struct model *model = step->node->model;
	struct stacks *s = model->stacks = model->stacks ?: stacks_new();
	u32 stack = 0;

	space_unwind(&s->unwound, step->event, step->thread);
	list_frames(model);
	for (size_t site = find_site(s), i = s->pending.n; i--;) {
		u32 frame = s->pending.at[i] >> (i == 0 || i == site ? 32 : 0);

		stack = call(s, stack, frame, STACKS_LIMIT);
		if (unlikely(!stack))
			return add_innermost(s);
	}
	return stack;
}

id_list stacks_merge(struct model *model, const struct stacks *other)
{
	struct stacks *s = model->stacks = model->stacks ?: stacks_new();
	id_list frames = { 0 }, ids = { 0 };

	vec_each(each, &other->frames) {
		struct stack_frame frame = *each;
		bool is_fixed = frames.n <= FUNCTION_CUT;

		if (frame.function > FUNCTION_CUT)
			frame.function = function_id(s, other->functions.at[frame.function]);
		vec_push(&frames, is_fixed ? frames.n : frame_id(s, frame));
	}
	vec_push(&ids, 0);
	for (size_t i = 1; frames.n && i < other->all.n; i++) {
		u32 caller = ids.at[other->all.at[i].caller];
		u32 id = call(s, caller, frames.at[other->all.at[i].frame], BIT(STACK_BITS) - 1);

		if (!id)
			note_full(s, BIT(STACK_BITS) - 1);
		vec_push(&ids, id ?: call(s, 0, FUNCTION_CUT, BIT(STACK_BITS)));
	}
	vec_free(&frames);
	return ids;
}

void stacks_free(struct stacks *s)
{
	if (!s)
		return;
	vec_free(&s->functions);
	vec_free(&s->frames);
	vec_free(&s->all);
	vec_free(&s->pending);
	map_free(&s->function_ids);
	map_free(&s->frame_ids);
	map_free(&s->stack_ids);
	map_free(&s->frames_by_site);
	free(s);
}

u32 stack_not_inlined(const struct stacks *stacks, u32 stack)
{
	while (stack_frame(stacks, stack)->is_inlined)
		stack = stack_caller(stacks, stack);
	return stack;
}

u32 stack_site(const struct stacks *stacks, u32 stack)
{
	enum frame_owner best = OWNED_BY_KERNEL;
	u32 site = 0;

	for (; stack && best != OWNED_BY_PROGRAM; stack = stack_caller(stacks, stack)) {
		if (stack_frame(stacks, stack)->owner < best) {
			best = stack_frame(stacks, stack)->owner;
			site = stack;
		}
	}
	return site;
}

const char *function_label(const struct stacks *stacks, u32 function)
{
	const struct function *f = &stacks->functions.at[function];

	if (function <= FUNCTION_CUT)
		return intern(function == FUNCTION_CUT ? "[cut short]" : "[unknown]");
	if (f->name || *f->object == '[')
		return f->name ?: f->object;
	return intern_format("[%s]", f->object);
}

const char *frame_label(const struct stacks *stacks, const struct stack_frame *frame)
{
	const char *name = name_shortened(function_label(stacks, frame->function));

	return frame->line ? intern_format("%s (%s)", name, frame->line) : name;
}
