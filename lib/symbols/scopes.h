/* What DWARF says of an address: its line, and the functions that are inlined there. */
#pragma once

#include "lib/map.h"
#include "lib/symbols/dwarf_file.h"
#include "lib/symbols/site.h"

/* The compilation units of one file that have been asked about. All zeros is none. */
struct scopes {
	struct map units;
};

/*
 * Completes @site, which has the symbol and the object. If functions are inlined at @address, @site
 * becomes the innermost, and those around it are allocated.
 */
void scopes_describe(struct scopes *scopes, struct dwarf_file *file, u64 address,
		     struct code_site *site);
void scopes_free(struct scopes *scopes);
