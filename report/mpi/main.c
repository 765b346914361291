/* pt-report-mpi: pt-report over the processes of an MPI job. */
#include "lib/context.h"
#include "report/command.h"
#include "report/mpi/janitor.h"
#include "report/mpi/launcher.h"

int main(int argc, char **argv)
{
	struct team team = { .size = 1, .guard = janitor_start };
	const struct team_library *library = NULL;
	struct context context;

	context_init(&context, "pt-report-mpi", stderr);
	context_enter(&context);

	int status = launcher_join(&team, &library) ? EXIT_FAILURE : command_run(argc, argv, &team);

	if (library)
		library->leave();
	context_free(&context);
	return status;
}
