/* gcc moves the body of an OpenMP construct to a function of its own, and hands that to a call. */
#pragma once

#include "lib/symbols/symtab.h"

/*
 * Returns the address of the outlined function that is the first argument of the call at @call.
 * Returns 0 if the argument is something else, or cannot be found. Only x86-64 code is understood.
 */
u64 outlined_argument(struct Elf *elf, const struct symtab *symbols, u64 call);
