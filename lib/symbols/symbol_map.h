/* Symbols that come as lines of text: a JIT's map file, and the kernel's list. */
#pragma once

#include "lib/mem.h"

struct mapped_symbol {
	u64 address, size;
	u32 name; /* offset in the map's names. A kernel module's name follows a tab. */
	bool is_reused; /* the map has given some of its addresses another name before */
};

/* All zeros is an empty map. */
struct symbol_map {
	VEC(struct mapped_symbol) symbols; /* by address, none overlapping */
	buffer names;
};

/*
 * Reads lines of "START SIZE NAME" from a file that has been written since @since. Returns what is
 * wrong with the file, or NULL. Its sound lines count in any case, and a missing file has none.
 */
const char *symbol_map_read_jit(struct symbol_map *map, const char *path, time_t since);
/* Reads the running kernel's functions. Returns the address of _text, or 0 if that is hidden. */
u64 symbol_map_read_kernel(struct symbol_map *map);

/* The symbol that holds @address, or NULL. */
const struct mapped_symbol *symbol_map_find(const struct symbol_map *map, u64 address);

static inline const char *symbol_map_name(const struct symbol_map *map,
					  const struct mapped_symbol *symbol)
{
	return (const char *)map->names.at + symbol->name;
}

void symbol_map_free(struct symbol_map *map);
