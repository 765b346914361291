/* SPDX-License-Identifier: MIT */
/* What happens around a call of MPI. */
#pragma once

#include "lib/formats/mpi_calls.h"
#include "record/mark/mpi/library.h"

/*
 * Fortran's bindings convert their arguments and call C's, by either name. So an entry from Fortran
 * only marks the call and its site, and the entry that it leads to reads the arguments.
 */
enum binding {
	FROM_C,
	FROM_FORTRAN,
	FROM_BINDING, /* PMPI, which is passed on unmarked unless Fortran's call has led there */
};

struct entry {
	const char *symbol, *name;
	enum mpi_call call;
	enum mpi_kind kind;
	enum binding binding;
	unsigned count; /* of arguments */

	/* These are found on first use. */
	void *real;
	void *reader; /* the ABI's function for the call, or NULL */
	uint64_t name_id;
};

/* Makes a call that returns to @site. Its arguments are from @words[1] on; @words[0] is spare. */
int entry_run(struct entry *entry, word *words, const void *site);
