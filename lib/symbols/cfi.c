#include "lib/symbols/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include "lib/symbols/cfi_limits.h"

#define WORD 8
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define SETS_FRAME_POINTER "\x55\x48\x89\xe5" /* push %rbp; mov %rsp,%rbp */
#define RET "\xc3"

static bool add_op(struct rule *rule, enum rule_code code, u64 reg, u64 number)
{
	if (rule->n_ops == RULE_OPS_LIMIT || reg >= RULE_REGISTERS || number != (u64)(s32)number)
		return false;
	rule->ops[rule->n_ops++] = (struct rule_op){ code, reg, (s32)number };
	return true;
}

/* Returns false for an operation that no compiler uses in call frame information. */
static bool translate(struct rule *rule, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return add_op(rule, RULE_NUMBER, 0, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return add_op(rule, RULE_NUMBER, 0, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return add_op(rule, RULE_REGISTER, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return add_op(rule, RULE_REGISTER, op->number, op->number2);
	case DW_OP_regx:
		return add_op(rule, RULE_REGISTER, op->number, 0);
	case DW_OP_call_frame_cfa:
		return add_op(rule, RULE_CFA, 0, 0);
	case DW_OP_deref:
		return add_op(rule, RULE_LOAD, 0, 0);
	case DW_OP_plus_uconst:
		if (rule->n_ops && rule->ops[rule->n_ops - 1].code == RULE_CFA) {
			rule->n_ops--;
			return add_op(rule, RULE_CFA, 0,
				      rule->ops[rule->n_ops].number + op->number);
		}
		return add_op(rule, RULE_NUMBER, 0, op->number) &&
		       add_op(rule, RULE_ARITHMETIC, 0, DW_OP_plus);
	case DW_OP_plus:
	case DW_OP_minus:
	case DW_OP_mul:
	case DW_OP_and:
	case DW_OP_shl:
	case DW_OP_ge:
		return add_op(rule, RULE_ARITHMETIC, 0, op->atom);
	default:
		return op->atom == DW_OP_stack_value;
	}
}

static bool translate_all(struct rule *rule, const Dwarf_Op *ops, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!translate(rule, &ops[i]))
			return false;
	return count;
}

/* libdw says where a register was saved, unless its last operation says otherwise. */
static bool add_register(struct rule *rule, int reg, const Dwarf_Op *ops, size_t count)
{
	bool is_value = ops[count - 1].atom == DW_OP_stack_value || ops[0].atom == DW_OP_regx;

	return translate_all(rule, ops, count) && (is_value || add_op(rule, RULE_LOAD, 0, 0)) &&
	       add_op(rule, RULE_SET_REGISTER, reg, 0);
}

static enum rule_kind compile(struct rule *rule, Dwarf_Frame *frame, struct abi abi)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	bool is_signal;

	if (dwarf_frame_info(frame, NULL, NULL, &is_signal) != abi.return_address ||
	    dwarf_frame_register(frame, abi.return_address, room, &ops, &count))
		return RULE_UNKNOWN;
	if (ops && !count)
		return RULE_OUTERMOST;
	if (dwarf_frame_cfa(frame, &ops, &count) || !translate_all(rule, ops, count) ||
	    !add_op(rule, RULE_SET_CFA, 0, 0))
		return RULE_UNKNOWN;
	for (int reg = 0; reg <= MAX(abi.return_address, abi.stack_pointer); reg++)
		if (dwarf_frame_register(frame, reg, room, &ops, &count) ||
		    (count && !add_register(rule, reg, ops, count)))
			return RULE_UNKNOWN;
	return is_signal ? RULE_SIGNAL : RULE_CALL;
}

/* The frame is two words at the register @base, of which the second is the return address. */
static void by_convention(struct rule *rule, struct abi abi, u16 base)
{
	rule->kind = RULE_CONVENTION;
	add_op(rule, RULE_REGISTER, base, 2ULL * WORD);
	add_op(rule, RULE_SET_CFA, 0, 0);
	for (s64 slot = 1; slot <= 1 + (base == abi.frame_pointer); slot++) {
		add_op(rule, RULE_CFA, 0, -slot * WORD);
		add_op(rule, RULE_LOAD, 0, 0);
		add_op(rule, RULE_SET_REGISTER, slot == 1 ? abi.return_address : base, 0);
	}
}

/* V8's built-in functions are in its binary, and follow the convention of its generated code. */
static bool has_frame_pointer(const struct elf_file *code, const struct symtab *symbols,
			      u64 address)
{
	const struct symbol *symbol = symtab_symbol(symbols, address);

	if (!symbol)
		return false;
	if (skip_prefix(symtab_name(symbols, symbol), "Builtins_"))
		return true;

	/* These are the bytes before the address, so they have the prologue only once it has run.
	 */
	struct bytes start = elf_file_code(code, symbol->address, address - symbol->address);

	take(&start, bytes_begin_with(start, ENDBR64) ? strlen(ENDBR64) : 0);
	return bytes_begin_with(start, SETS_FRAME_POINTER) &&
	       !bytes_begin_with(elf_file_code(code, address, 1), RET);
}

static Dwarf_CFI *open_eh_frame(struct dwarf_file *file)
{
	if (cfi_is_within_limits(&file->code, ".eh_frame"))
		return dwarf_getcfi_elf(file->code.elf);
	file->is_damaged = true;
	return NULL;
}

/* Loading the DWARF unpacks the section, if it is compressed. */
static Dwarf_CFI *open_debug_frame(struct dwarf_file *file)
{
	if (!dwarf_file_load(file))
		return NULL;

	const struct elf_file holder = { dwarf_getelf(file->dwarf) };

	if (cfi_is_within_limits(&holder, ".debug_frame"))
		return dwarf_getcfi(file->dwarf);
	file->is_damaged = true;
	return NULL;
}

static Dwarf_Frame *frame_at(struct cfi *cfi, struct dwarf_file *file, u64 address)
{
	Dwarf_Frame *frame;

	if (!cfi->has_tried_eh_frame)
		cfi->eh_frame = open_eh_frame(file);
	cfi->has_tried_eh_frame = true;
	if (dwarf_cfi_addrframe(cfi->eh_frame, address, &frame) == 0)
		return frame;
	if (!cfi->has_tried_debug_frame)
		cfi->debug_frame = open_debug_frame(file);
	cfi->has_tried_debug_frame = true;
	return dwarf_cfi_addrframe(cfi->debug_frame, address, &frame) == 0 ? frame : NULL;
}

void cfi_rule_in_file(struct cfi *cfi, struct dwarf_file *file, const struct symtab *symbols,
		      u64 address, struct rule *rule)
{
	GElf_Ehdr header;

	rule->kind = RULE_UNKNOWN;
	rule->n_ops = 0;
	if (!gelf_getehdr(file->code.elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
		return;

	struct abi abi = header.e_machine == EM_X86_64 ? ABI_X86_64 : ABI_AARCH64;
	Dwarf_Frame *frame = frame_at(cfi, file, address);

	if (frame)
		rule->kind = compile(rule, frame, abi);
	else if (has_frame_pointer(&file->code, symbols, address))
		by_convention(rule, abi, abi.frame_pointer);
	free(frame);
}

/* Python's stubs for perf are 11 bytes, and 4 more with an ENDBR64, unless they set the pointer. */
void cfi_rule_in_jit(struct abi abi, const char *name, u64 size, struct rule *rule)
{
	bool is_bare_stub = name && skip_prefix(name, "py::") && (size == 11 || size == 15);

	rule->n_ops = 0;
	by_convention(rule, abi, is_bare_stub ? abi.stack_pointer : abi.frame_pointer);
}

void cfi_free(struct cfi *cfi)
{
	dwarf_cfi_end(cfi->eh_frame);
}
