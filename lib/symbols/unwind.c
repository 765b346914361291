#include "lib/symbols/unwind.h"

#include <linux/perf_event.h>

#define ADDRESS_BITS 48 /* on AArch64, a signature may fill the rest */
#define PREFETCHED (4 * KIB) /* of a copy */
#define NO_REGISTER 0xff
#define AARCH64_PC 32 /* in perf's order */

struct walk {
	struct call_stack *stack;
	struct objects *objects;
	struct address_space *space;
	struct located last; /* where the latest frame is */
};

static bool add_frame(struct walk *w, u64 address, const struct code_site *site)
{
	if (w->stack->n == CALL_STACK_LIMIT)
		return false;
	w->stack->frames[w->stack->n++] = (struct call_frame){ address, site };
	return true;
}

static bool add_kernel_frame(struct walk *w, u64 address)
{
	return add_frame(w, address, object_site(objects_kernel(w->objects), address));
}

/* A call may be the last instruction of its function, so a caller is looked up a byte earlier. */
static bool add_user_frame(struct walk *w, u64 address, bool is_caller)
{
	struct located at = address_space_locate(w->space, address - is_caller);

	if (!at.object && is_caller)
		return false;
	w->last = at;
	return add_frame(w, address, at.object ? object_site(at.object, at.address) : NULL) &&
	       at.object;
}

/* Returns the address of the instruction, or 0 if the registers are not understood. */
static u64 read_registers(struct frame_state *state, const struct sample_stack *sample)
{
	static const u8 from_x86[] = { 0, 3, 2,	 1,  4,	 5,  6,	 7, 16, [9 ... 15] = NO_REGISTER,
				       8, 9, 10, 11, 12, 13, 14, 15 };
	bool is_x86 = state->abi.return_address == ABI_X86_64.return_address;
	struct bytes values = sample->registers;
	u64 pc = 0;

	if (!state->abi.return_address || !sample->is_64_bit)
		return 0;
	for (u64 left = sample->register_mask; left; left &= left - 1) {
		size_t bit = __builtin_ctzll(left), number = bit;
		u64 value = take64(&values);

		if (is_x86)
			number = bit < COUNT(from_x86) ? from_x86[bit] : NO_REGISTER;
		if (number < RULE_REGISTERS)
			state->registers[number] = value;
		if (number == (is_x86 ? state->abi.return_address : AARCH64_PC))
			pc = value;
	}
	state->stack = sample->copy;
	state->stack_start = state->registers[state->abi.stack_pointer];
	return pc;
}

static u64 return_address(const struct frame_state *state)
{
	u64 address = state->registers[state->abi.return_address];

	return state->abi.return_address == ABI_AARCH64.return_address
		       ? address & (BIT(ADDRESS_BITS) - 1)
		       : address;
}

/*
 * The frames above a step by convention are kept only if the walk then reaches the start of the
 * thread, or the end of a copy that the stack has filled.
 */
static enum stack_end walk_copy(struct walk *w, const struct sample_stack *sample)
{
	struct frame_state state = { w->objects->search.abi };
	u64 pc = read_registers(&state, sample);
	size_t certain = 0; /* how many frames there were at the first such step */

	if (!pc)
		return STACK_CUT;
	/* Each frame says where the next is, so the CPU cannot read ahead by itself. */
	for (size_t at = 0; at < MIN(state.stack.size, PREFETCHED); at += CACHE_LINE)
		__builtin_prefetch(state.stack.at + at);
	for (bool is_caller = false; add_user_frame(w, pc, is_caller);
	     pc = return_address(&state)) {
		const struct rule *rule = object_rule(w->last.object, w->last.address);
		u64 below = state.registers[state.abi.stack_pointer];

		if (rule->kind == RULE_OUTERMOST)
			return STACK_WHOLE;
		if (rule->kind == RULE_CONVENTION && !certain)
			certain = w->stack->n;

		enum rule_outcome outcome =
			rule->kind == RULE_UNKNOWN ? RULE_FAILED : rule_apply(rule, &state);

		if (outcome == RULE_PAST_COPY && sample->fills_copy)
			return STACK_CUT;
		/* Only a function that has made no call may have no frame. */
		if (outcome != RULE_APPLIED ||
		    state.registers[state.abi.stack_pointer] < below + is_caller)
			break;
		if (!return_address(&state) && !certain)
			return STACK_WHOLE;
		is_caller = rule->kind != RULE_SIGNAL;
	}
	if (certain && w->stack->n < CALL_STACK_LIMIT)
		w->stack->n = certain;
	return STACK_CUT;
}

/* The C library has no frame pointers, so a chain of them ends where it called the program. */
static bool is_at_start(const struct walk *w)
{
	const struct code_site *site = site_outermost(w->stack->frames[w->stack->n - 1].site);
	const char *name = site->symbol ?: "";
	/* Those functions have no symbols without the library's debug file. */
	bool is_unnamed_libc =
		!site->symbol && skip_prefix(base_name(site->object ?: ""), "libc.so");
	const struct code_site *callee =
		w->stack->n > 1 ? w->stack->frames[w->stack->n - 2].site : NULL;

	if (is_unnamed_libc && callee && !callee->in_kernel && callee->object != site->object)
		return true;
	return skip_prefix(name, "__libc_start_") || streq(name, "start_thread") ||
	       object_rule(w->last.object, w->last.address)->kind == RULE_OUTERMOST;
}

/* Takes the chain that the kernel has walked. Markers in it say whose addresses follow. */
static enum stack_end walk_chain(struct walk *w, struct bytes chain)
{
	u64 context = PERF_CONTEXT_KERNEL;
	bool is_caller = false;

	while (chain.size) {
		u64 address = take64(&chain);

		if (address >= (u64)PERF_CONTEXT_MAX) {
			context = address;
		} else if (context == (u64)PERF_CONTEXT_KERNEL && (s64)address < 0) {
			add_kernel_frame(w, address);
		} else if (context == (u64)PERF_CONTEXT_KERNEL ||
			   context == (u64)PERF_CONTEXT_USER) {
			if (!add_user_frame(w, address, is_caller))
				break;
			is_caller = true;
		}
	}

	bool is_kernel_thread = !w->space && w->stack->n && context == (u64)PERF_CONTEXT_KERNEL;

	return (is_caller ? is_at_start(w) : is_kernel_thread) ? STACK_WHOLE : STACK_CUT;
}

void unwind(struct call_stack *stack, struct objects *objects, struct address_space *space, u64 ip,
	    const struct sample_stack *sample)
{
	struct walk w = { stack, objects, space };

	stack->n = 0;
	stack->end = sample ? walk_chain(&w, sample->chain) : STACK_UNRECORDED;
	if (sample && sample->registers.size && sample->has_copy && !w.last.object)
		stack->end = walk_copy(&w, sample);
	if (stack->n)
		return;
	if ((s64)ip < 0)
		add_kernel_frame(&w, ip);
	else
		add_user_frame(&w, ip, false);
}
