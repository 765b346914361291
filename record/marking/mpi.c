#include "record/marking/mpi.h"

#include <errno.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/formats/mpi_steps.h"
#include "lib/sys.h"
#include "record/process/program.h"

#define LIBRARY "lib/ptprv/libptmpi.so"

int mpi_prepare(strings *environment, const struct job *job)
{
	char *library = installed_file(LIBRARY);
	const char *own = getenv(MPI_LIBRARY_VARIABLE);
	int err = 0;

	if (!library)
		err = fail("--mpi needs " LIBRARY ", which is missing\n  Run make again.");
	else if (strpbrk(library, " :"))
		err = fail("--mpi cannot preload %s: its path has a space or a colon\n"
			   "  Install pt-record elsewhere.",
			   library);
	else if (own && access(own, R_OK))
		err = fail(MPI_LIBRARY_VARIABLE
			   " names %s, which cannot be read: %s\n"
			   "  Give the whole path of what make mpi-library has built.",
			   own, strerror(errno));
	else
		environment_put_first(environment, "LD_PRELOAD", library);

	/*
	 * The extra barriers need the library in every rank. If pt-record runs the launcher, the
	 * ranks on other nodes may lack it.
	 */
	if (job->rank >= 0 && !getenv(BARRIERS_VARIABLE)) {
		strings_add(environment, BARRIERS_VARIABLE "=1");
		strings_add(environment, LOCAL_RANKS_VARIABLE "=%u", job->local_size);
	}
	free(library);
	return err;
}

void mpi_finish(const struct marks *marks)
{
	if (!marks->control)
		return;
	if (!marks->control->mpi_started)
		diag_warn(
			"the program made no call of MPI that --mpi could see, so nothing of MPI is recorded\n"
			"  It must link MPI dynamically, keep LD_PRELOAD, and call MPI by name and not by dlsym().");
	else if (marks->control->mpi_started & MPI_NOT_KNOWN)
		diag_warn(
			"no library fits the program's MPI, so its calls are recorded without their messages\n"
			"  Build one with make mpi-library MPICC=..., and name it in " MPI_LIBRARY_VARIABLE
			".");
}
