/* A place in the code: one function at one address. */
#pragma once

#include "lib/base.h"

/* Its strings are interned, and NULL where they are unknown. */
struct code_site {
	const char *symbol; /* the function's name, which may be mangled */
	const char *object; /* the file's path, or a name like "[vdso]" or "[ext4]" */
	const char *declared; /* "file:line" of the function */
	const char *line; /* "file:line" of the address, or of the call that was inlined there */
	bool in_system_header; /* that line is */
	bool in_kernel;
	/* The same address in the function into which this one is inlined, or NULL. */
	struct code_site *inlined_in;
};

/* The site of the function that the linker knows, around any that are inlined. */
static inline const struct code_site *site_outermost(const struct code_site *site)
{
	while (site->inlined_in)
		site = site->inlined_in;
	return site;
}
