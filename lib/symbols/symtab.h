/* The functions and global variables of one ELF file. */
#pragma once

#include "lib/bytes.h"
#include "lib/mem.h"

struct build_id {
	u8 bytes[20];
	u32 size; /* 0 if unknown */
};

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
};

/* Reads a file, and its separate debug file if it is stripped. NULL if it is not ELF. */
struct symtab *symtab_read(const char *root, const char *path);
void symtab_free(struct symtab *table);

/* The table as side data, and back. Unpacking yields NULL if the bytes are damaged. */
void symtab_pack(const struct symtab *table, buffer *out);
struct symtab *symtab_unpack(struct bytes packed);

/*
 * Sets @bias to how far the file is loaded from its own addresses. Returns false if @code is none
 * of its code.
 */
bool symtab_bias(const struct symtab *table, struct load_segment code, u64 *bias);
/* The name of the function or variable that holds @address, or NULL. */
const char *symtab_find(const struct symtab *table, u64 address, bool variable);

/* Whether a file with id @actual may be the one that was recorded. */
bool build_id_fits(const struct build_id *recorded, const struct build_id *actual);
/* The interned path of the separate debug file for a build id. */
const char *build_id_debug_path(const struct build_id *id);

/* Opens a file for libelf, or yields NULL. The caller ends it, and closes @fd. */
struct Elf *symtab_open_elf(const char *root, const char *path, int *fd);
