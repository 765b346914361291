#include "record/marking/mpi.h"

#include "lib/diag.h"
#include "lib/formats/marks.h"
#include "lib/sys.h"
#include "record/process/program.h"

#define LIBRARY "lib/ptprv/libptmpi.so"

int mpi_prepare(strings *environment, bool is_rank)
{
	char *library = installed_file(LIBRARY);
	int err = 0;

	if (!library)
		err = fail("--mpi needs " LIBRARY ", which is missing\n  Run make again.");
	else if (strpbrk(library, " :"))
		err = fail("--mpi cannot preload %s: its path has a space or a colon\n"
			   "  Install pt-record elsewhere.",
			   library);
	else
		environment_put_first(environment, "LD_PRELOAD", library);

	/*
	 * The extra barriers need the library in every rank. If pt-record runs the launcher, the
	 * ranks on other nodes may lack it.
	 */
	if (is_rank && !getenv(BARRIERS_VARIABLE))
		strings_add(environment, BARRIERS_VARIABLE "=1");
	free(library);
	return err;
}
