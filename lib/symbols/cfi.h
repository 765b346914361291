/* Finds the rule for an address: from call frame information, or from how the code is laid out. */
#pragma once

#include "lib/symbols/dwarf_file.h"
#include "lib/symbols/rule.h"
#include "lib/symbols/symtab.h"

/* All zeros at first. */
struct cfi {
	struct Dwarf_CFI_s *eh_frame, *debug_frame; /* the second belongs to the file's DWARF */
	bool has_tried_eh_frame, has_tried_debug_frame;
};

void cfi_rule_in_file(struct cfi *cfi, struct dwarf_file *file, const struct symtab *symbols,
		      u64 address, struct rule *rule);
/* For a function of @size bytes that a JIT's map has, or with NULL for one that it lacks. */
void cfi_rule_in_jit(struct abi abi, const char *name, u64 size, struct rule *rule);
void cfi_free(struct cfi *cfi);
