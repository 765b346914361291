#include "lib/symbols/rule.h"

#include <dwarf.h>

#define MACHINE_DEPTH 8 /* a power of two, so that a damaged rule stays inside the stack */
#define LARGEST_FRAME (64 * MIB)

struct machine {
	u64 values[MACHINE_DEPTH];
	unsigned top;
	u64 cfa;
	u64 unread; /* the address of a word that the value at hand needs and the copy lacks */
};

static void push(struct machine *m, u64 value)
{
	m->values[++m->top % MACHINE_DEPTH] = value;
}

static u64 pop(struct machine *m)
{
	return m->values[m->top-- % MACHINE_DEPTH];
}

static u64 load(struct machine *m, const struct frame_state *state, u64 address)
{
	struct bytes word = bytes_slice(state->stack, address - state->stack_start, sizeof(u64));

	if (word.size)
		return load64(word.at);
	m->unread = m->unread ?: address ?: 1;
	return 0;
}

static u64 calculate(s32 operation, u64 a, u64 b)
{
	switch (operation) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_shl:
		return a << (b & 63);
	default:
		return (s64)a >= (s64)b;
	}
}

static enum rule_outcome failure_at(const struct frame_state *state, u64 address)
{
	return address - state->stack_start < LARGEST_FRAME ? RULE_PAST_COPY : RULE_FAILED;
}

enum rule_outcome rule_apply(const struct rule *rule, struct frame_state *state)
{
	struct machine m = { 0 };
	u64 before[RULE_REGISTERS], operand;

	memcpy(before, state->registers, sizeof(before));
	for (const struct rule_op *op = rule->ops; op < rule->ops + rule->n_ops; op++) {
		switch (op->code) {
		case RULE_NUMBER:
			push(&m, op->number);
			break;
		case RULE_REGISTER:
			push(&m, before[op->reg % RULE_REGISTERS] + op->number);
			break;
		case RULE_CFA:
			push(&m, m.cfa + op->number);
			break;
		case RULE_LOAD:
			push(&m, load(&m, state, pop(&m)));
			break;
		case RULE_ARITHMETIC:
			operand = pop(&m);
			push(&m, calculate(op->number, pop(&m), operand));
			break;
		case RULE_SET_CFA:
			if (m.unread)
				return failure_at(state, m.unread);
			state->registers[state->abi.stack_pointer] = m.cfa = pop(&m);
			break;
		case RULE_SET_REGISTER:
			operand = pop(&m);
			if (m.unread && op->reg == state->abi.return_address)
				return failure_at(state, m.unread);
			/* An epilogue's rules still name the slots of registers that it has popped.
			 */
			if (!m.unread)
				state->registers[op->reg % RULE_REGISTERS] = operand;
			m.unread = 0;
			break;
		default:
			return RULE_FAILED;
		}
	}
	return RULE_APPLIED;
}
