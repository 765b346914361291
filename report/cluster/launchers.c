#include "report/cluster/launchers.h"

#include <stdlib.h>

#include "lib/sys.h"

/* The first whose rank is set has started this process. */
static const struct launcher {
	const char *rank, *size, *mpi;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "openmpi" },
	{ "PMI_RANK", "PMI_SIZE", "mpich" },
	{ "PMIX_RANK", "SLURM_STEP_NUM_TASKS", "openmpi" },
	{ "PMI_ID", "PMI_SIZE", "mpich" },
	{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "mpich" },
	{ "PALS_RANKID", "PMI_SIZE", "mpich" },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "mpich" },
};

static u64 number_in(const char *variable)
{
	const char *text = getenv(variable);
	u64 number;

	return text && parse_number(text, INT32_MAX, &number) ? number : 0;
}

struct launch launch_find(void)
{
	const struct launcher *launcher = launchers, *last = &launchers[COUNT(launchers) - 1];

	while (launcher < last && !getenv(launcher->rank))
		launcher++;

	struct launch launch = { launcher->mpi, number_in(launcher->rank),
				 number_in(launcher->size) };

	/* A batch script has Slurm's rank too, but no step. */
	return launcher == last && !launch.size ? (struct launch){ 0 } : launch;
}
