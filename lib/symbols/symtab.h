/* The functions and global variables of one ELF file. */
#pragma once

#include "lib/symbols/dwarf_file.h"

struct symbol {
	u64 address, size;
	u32 name; /* offset in the table's names */
	u32 is_variable;
};

/* Where a part of the file is loaded. */
struct load_segment {
	u64 offset, address, size;
};

struct symtab {
	struct build_id build_id;
	VEC(struct load_segment) segments;
	VEC(struct symbol) symbols; /* by address */
	buffer names;
	bool is_damaged; /* some of the file's symbols could not be read */
};

/* Reads the symbols of an open file, and those of its debug file. */
struct symtab *symtab_read(const struct dwarf_file *file);
void symtab_free(struct symtab *table);

/* The table as side data, and back. Unpacking yields NULL if the bytes are damaged. */
void symtab_pack(const struct symtab *table, buffer *out);
struct symtab *symtab_unpack(struct bytes packed);

/*
 * Sets @bias to how far the file is loaded from its own addresses. Returns false if @code is none
 * of its code.
 */
bool symtab_bias(const struct symtab *table, struct load_segment code, u64 *bias);
/* The function or variable that holds @address, or NULL. */
const struct symbol *symtab_symbol(const struct symtab *table, u64 address);

static inline const char *symtab_name(const struct symtab *table, const struct symbol *symbol)
{
	return (const char *)table->names.at + symbol->name;
}

/* The name of that function, or of that variable; or NULL. */
const char *symtab_find(const struct symtab *table, u64 address, bool variable);
