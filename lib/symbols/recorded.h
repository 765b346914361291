/* What a recording says of code: where it is mapped, and how far a thread was in it. */
#pragma once

#include "lib/symbols/symtab.h"

/* A process maps code. */
struct code_map {
	struct load_segment where;
	const char *path; /* interned */
	struct build_id build_id;
};

/* Of the vDSO's mapping, this tells that the process is a 32-bit one. */
static inline bool code_map_is_narrow(const struct code_map *map)
{
	return map->where.address <= UINT32_MAX;
}

/* What a sample has of its call stack. */
struct sample_stack {
	struct bytes chain; /* the addresses that the kernel has found */
	struct bytes registers; /* the program's: a word for each bit of the mask, or none */
	u64 register_mask;
	struct bytes copy; /* of the program's stack, from its pointer up */
	bool is_64_bit, has_copy;
	bool fills_copy; /* so there may be more of it */
};
