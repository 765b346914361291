/*
 * Instructions cannot be decoded backwards, so this looks for their byte patterns. Other bytes are
 * very unlikely to match and also yield the exact address of an outlined function.
 */
#include "lib/symbols/outlined.h"

#include <gelf.h>

#define ARGUMENTS_REACH 80 /* bytes before a call in which its arguments are set */
#define HOISTING_REACH 4096 /* for an address that is kept in a register through a loop */
#define LONGEST 7 /* bytes in the longest instruction that is looked for */

enum {
	RDI = 7,
	REX_W = 0x48,
	REX_R = 0x04,
	MOV = 0x89,
	LEA = 0x8d,
	MOV_TO_EDI = 0xbf,
	MODRM_REG = 0x38,
	FROM_RIP = 0x05,
	TO_RDI = 0xc7,
};

/* The register that a 64-bit instruction names, if it has this opcode and other operand; or -1. */
static int register_in(const u8 *code, u8 opcode, u8 operand)
{
	if ((code[0] & ~REX_R) != REX_W || code[1] != opcode || (code[2] & ~MODRM_REG) != operand)
		return -1;
	return (code[0] & REX_R) << 1 | (code[2] & MODRM_REG) >> 3;
}

static bool begins_outlined(const struct symtab *symbols, u64 address)
{
	const char *name = symtab_find(symbols, address, false);

	return name && strstr(name, "._omp_fn.") &&
	       name != symtab_find(symbols, address - 1, false);
}

/* @code ends with the call's last byte, which is at @call. */
static u64 trace_argument(const struct symtab *symbols, struct bytes code, u64 call)
{
	int wanted = RDI;

	for (size_t back = LONGEST; back <= code.size; back++) {
		const u8 *at = code.at + code.size - back;
		u64 address = call + 1 - back;

		if (register_in(at, LEA, FROM_RIP) == wanted) {
			address += LONGEST + (s32)load32(at + 3);
			return begins_outlined(symbols, address) ? address : 0;
		}
		if (wanted != RDI)
			continue;
		if (back > ARGUMENTS_REACH)
			break;
		if (*at == MOV_TO_EDI && begins_outlined(symbols, load32(at + 1)))
			return load32(at + 1);
		if (register_in(at, MOV, TO_RDI) >= 0)
			wanted = register_in(at, MOV, TO_RDI);
	}
	return 0;
}

u64 outlined_argument(Elf *elf, const struct symtab *symbols, u64 call)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64)
		return 0;
	vec_each(segment, &symbols->segments) {
		if (call - segment->address >= segment->size)
			continue;

		u64 end = call + 1 - segment->address, size = MIN(end, HOISTING_REACH);
		const Elf_Data *code = elf_getdata_rawchunk(
			elf, (s64)(segment->offset + end - size), size, ELF_T_BYTE);

		return code ? trace_argument(symbols, bytes_at(code->d_buf, size), call) : 0;
	}
	return 0;
}
