/*
 * A rule gets from the registers at one address to those of the caller. It is a program for a small
 * stack machine. Side data has rules as they are here, so no number may change.
 */
#pragma once

#include "lib/bytes.h"

#define RULE_REGISTERS 32 /* by DWARF's numbers */
#define RULE_OPS_LIMIT 256

enum rule_code {
	RULE_NUMBER = 1, /* pushes the number */
	RULE_REGISTER, /* pushes a register plus the number */
	RULE_CFA, /* pushes the canonical frame address plus the number */
	RULE_LOAD, /* replaces an address by the word that is there */
	RULE_ARITHMETIC, /* replaces two values by one; the number is a DW_OP_* */
	RULE_SET_CFA, /* pops the canonical frame address, which is the caller's stack pointer */
	RULE_SET_REGISTER, /* pops the caller's value of a register */
};

struct rule_op {
	u16 code, reg;
	s32 number;
};

enum rule_kind {
	RULE_UNKNOWN, /* nothing says where the caller is */
	RULE_CALL, /* from the file's call frame information */
	RULE_SIGNAL, /* the same, but the "caller" was interrupted at its address */
	RULE_OUTERMOST, /* a thread begins here */
	RULE_CONVENTION, /* from how such code is laid out, so the stack must bear it out */
};

struct rule {
	u32 kind, n_ops;
	struct rule_op ops[RULE_OPS_LIMIT]; /* only n_ops of them may be allocated */
};

static inline size_t rule_size(const struct rule *rule)
{
	return offsetof(struct rule, ops) + rule->n_ops * sizeof(*rule->ops);
}

/* The DWARF numbers that an architecture gives to its special registers. */
struct abi {
	u16 stack_pointer, frame_pointer, return_address;
};

#define ABI_X86_64 ((struct abi){ 7, 6, 16 })
#define ABI_AARCH64 ((struct abi){ 31, 29, 30 })

struct frame_state {
	struct abi abi;
	u64 registers[RULE_REGISTERS];
	u64 stack_start; /* the address of the copy's first byte */
	struct bytes stack;
};

enum rule_outcome {
	RULE_APPLIED,
	RULE_PAST_COPY, /* the return address lies further up the stack than was copied */
	RULE_FAILED,
};

/* Makes the registers those of the caller. */
enum rule_outcome rule_apply(const struct rule *rule, struct frame_state *state);
