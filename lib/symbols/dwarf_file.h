/* An ELF file with all that goes with it: its debug file, and the DWARF of either. */
#pragma once

#include "lib/mem.h"
#include "lib/symbols/elf_file.h"

struct Dwarf;

struct unit_range {
	u64 start, end;
	u64 unit; /* the offset of its DIE */
};

/* All zeros is no file. */
struct dwarf_file {
	struct elf_file code, debug, shared;
	struct Dwarf *dwarf, *shared_dwarf; /* each may be NULL */
	VEC(struct unit_range) units; /* by address */
	bool is_loaded;
	bool is_damaged; /* some of its DWARF could not be read */
};

/* Takes over an open file, and looks for its debug file. */
struct dwarf_file dwarf_file_adopt(struct elf_file code);
void dwarf_file_close(struct dwarf_file *file);

/* The DWARF, or NULL. The first call reads it. */
struct Dwarf *dwarf_file_load(struct dwarf_file *file);
/* The offset of the DIE of the compilation unit that has the code at @address, or 0. */
u64 dwarf_file_unit_at(struct dwarf_file *file, u64 address);
