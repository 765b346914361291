/*
 * libdw keeps a rule for every register up to the highest that a frame names, and copies them all
 * for each state that the frame remembers. So a few bytes can make it take all memory.
 */
#pragma once

#include "lib/symbols/elf_file.h"

/* Whether the section .eh_frame or .debug_frame asks for no more than real code does. */
bool cfi_is_within_limits(const struct elf_file *file, const char *section);
