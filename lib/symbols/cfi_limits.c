#include "lib/symbols/cfi_limits.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include "lib/map.h"
#include "lib/varint.h"

#define REGISTERS_LIMIT 2048 /* POWER's numbers go up to 1155 */
#define STATES_LIMIT 64
#define OPERAND_BITS 0x3f /* of an instruction that has one in its first byte */

/* A letter for each operand: a register, a number, a block, an address, or as many bytes. */
static const char *const operands[OPERAND_BITS + 1] = {
	[DW_CFA_set_loc] = "a",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rn",
	[DW_CFA_def_cfa] = "nn",
	[DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_MIPS_advance_loc8] = "8",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

static u8 take_byte(struct bytes *b)
{
	struct bytes byte = take(b, 1);

	return byte.size ? *byte.at : 0;
}

static void skip_address(struct bytes *b, u8 encoding)
{
	if ((encoding & 7) == DW_EH_PE_uleb128)
		take_varint(b);
	else
		take(b, encoding & 7 ? BIT((encoding & 7) - 1) : sizeof(u64));
}

static bool are_within_limits(struct bytes instructions, u8 encoding)
{
	for (unsigned states = 0; instructions.size;) {
		u8 code = take_byte(&instructions);
		const char *rest = code <= OPERAND_BITS ? operands[code] : NULL;

		if ((code & ~OPERAND_BITS) == DW_CFA_offset)
			rest = "n";
		states +=
			(code == DW_CFA_remember_state) - (code == DW_CFA_restore_state && states);
		for (; rest && *rest; rest++) {
			u64 number = strchr("rnb", *rest) ? take_varint(&instructions) : 0;

			if (*rest == 'r' && number >= REGISTERS_LIMIT)
				return false;
			if (*rest == 'a')
				skip_address(&instructions, encoding);
			else if (*rest == 'b' || *rest <= '8')
				take(&instructions, *rest == 'b' ? number : (u64)(*rest - '0'));
		}
		if (states > STATES_LIMIT)
			return false;
	}
	return true;
}

/* What an FDE takes from its CIE, as the value of a map. */
enum {
	ENCODING_BITS = 0xff,
	HAS_AUGMENTATION = 0x100,
	IS_KNOWN = 0x200
};

static u64 read_cie(const Dwarf_CIE *cie)
{
	struct bytes data = bytes_at(cie->augmentation_data, cie->augmentation_data_size);
	u8 encoding = DW_EH_PE_absptr;

	for (const char *letter = cie->augmentation; *letter; letter++) {
		u8 its = strchr("RLP", *letter) ? take_byte(&data) : 0;

		if (*letter == 'R')
			encoding = its;
		if (*letter == 'P')
			skip_address(&data, its);
	}
	return IS_KNOWN | encoding | (*cie->augmentation == 'z' ? HAS_AUGMENTATION : 0);
}

static bool is_entry_within_limits(struct map *cies, Dwarf_Off at, const Dwarf_CFI_Entry *entry)
{
	const Dwarf_CIE *cie = &entry->cie;

	if (dwarf_cfi_cie_p(entry)) {
		u64 own = read_cie(cie);

		map_put(cies, at, own);
		return cie->initial_instructions <= cie->initial_instructions_end &&
		       are_within_limits(
			       bytes_at(cie->initial_instructions,
					cie->initial_instructions_end - cie->initial_instructions),
			       own);
	}

	struct bytes rest = bytes_at(entry->fde.start, entry->fde.end - entry->fde.start);
	u64 its = map_get(cies, entry->fde.CIE_pointer);

	skip_address(&rest, its & ENCODING_BITS);
	skip_address(&rest, its & ENCODING_BITS);
	if (its & HAS_AUGMENTATION)
		take(&rest, take_varint(&rest));
	return its && are_within_limits(rest, its & ENCODING_BITS);
}

bool cfi_is_within_limits(const struct elf_file *file, const char *section)
{
	Elf_Data *data = elf_getdata(elf_file_section(file, section), NULL);
	const u8 *ident = (const u8 *)elf_getident(file->elf, NULL);
	struct map cies = { 0 };
	Dwarf_CFI_Entry entry;
	int status = data && data->d_buf ? 0 : 1;

	for (Dwarf_Off at = 0, next; !status; at = next) {
		status =
			dwarf_next_cfi(ident, data, streq(section, ".eh_frame"), at, &next, &entry);
		if (!status && !is_entry_within_limits(&cies, at, &entry))
			status = -1;
	}
	map_free(&cies);
	return status > 0;
}
