/* Where in the source a call in an ELF file is. */
#pragma once

#include "lib/map.h"

/* Interned strings such as "solve" and "solver.c:12", or as much of that as the file tells. */
struct source_line {
	const char *function, *line;
};

/* The files that have been opened. All zeros is none. */
struct lines {
	struct map files;
};

/*
 * Finds the OpenMP construct that a call to the runtime stands for. @address is the last byte of
 * the call in the file at @path under @root. A file whose build id does not begin with the 8 bytes
 * of @build_id is not used.
 */
struct source_line lines_find(struct lines *lines, const char *root, const char *path, u64 build_id,
			      u64 address);
void lines_free(struct lines *lines);
