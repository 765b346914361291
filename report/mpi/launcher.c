#include "report/mpi/launcher.h"

#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "report/cluster/launchers.h"

#define SITE_VARIABLE "PTPRV_MPI_LIBRARY"
#define WAY_OUT                                                                                        \
	"\n  Under Slurm, give srun --mpi=pmi2 for MPICH, or --mpi=pmix for Open MPI. For any other\n" \
	"  MPI, run `make mpi-library MPICC=...` in ptprv's source, and set " SITE_VARIABLE "."

static const char *library_for(const char *mpi)
{
	const char *name = intern_format("lib/ptprv/libptteam-%s.so", mpi);
	char *found = installed_file(name);

	name = intern(found ?: name);
	free(found);
	return name;
}

/*
 * Other hosts may have the library, and wait in MPI_Init() until a signal makes the launcher end
 * them. As a rule none has it, and then the first process is the only one that gets to say so.
 */
static int fail_to_load(struct launch launch)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, HOST_NAME_MAX);
	if (launch.rank)
		sleep(1);
	diag_error("cannot load the library for MPI on %s: %s" WAY_OUT, host, dlerror());
	if (launch.mpi)
		raise(SIGTERM);
	return -1;
}

int launcher_join(struct team *team, const struct team_library **library)
{
	const struct launch launch = launch_find();
	const char *site = getenv(SITE_VARIABLE);

	if (!site && (!launch.mpi || launch.size == 1))
		return 0;

	const char *path = site ?: library_for(launch.mpi);
	/* Open MPI's own plugins look for its symbols. */
	void *handle = dlopen(path, RTLD_NOW | RTLD_GLOBAL);

	*library = handle ? dlsym(handle, "ptprv_team") : NULL;
	if (!*library)
		return fail_to_load(launch);
	(*library)->join(team);
	if (!launch.size || team->size == launch.size)
		return 0;
	if (!launch.rank)
		diag_error(
			"the launcher has started %llu processes, but the MPI of %s finds %u" WAY_OUT,
			launch.size, path, team->size);
	return -1;
}
