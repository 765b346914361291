/* gcc moves the body of an OpenMP construct to a function of its own, and hands that to a call. */
#pragma once

#include "lib/symbols/symtab.h"

/*
 * The address of the function that is the first argument of the call at @call, or 0 if that is no
 * outlined one or cannot be told. Only x86-64 code is understood.
 */
u64 outlined_argument(struct Elf *elf, const struct symtab *symbols, u64 call);
