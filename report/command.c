#include "report/command.h"

#include <signal.h>
#include <unistd.h>

#include "lib/context.h"
#include "report/cluster/cluster.h"
#include "report/cluster/launchers.h"
#include "report/conversion.h"

#define EXIT_SLOWER 3

/*
 * SIGBUS is the kernel's only way to fail a read from a mapping. It comes on the thread that read,
 * which holds no lock that this handler needs. Several threads may get it at once.
 */
static void input_vanished(int number, siginfo_t *info, void *context)
{
	const char *name = info->si_code == BUS_ADRERR ? mapping_name_at(info->si_addr) : NULL;

	(void)context;
	if (!name) {
		atomic_files_abandon();
		signal(number, SIG_DFL);
		raise(number);
		return;
	}
	diag_fatal("%s was cut short, or its disk failed, while it was being read\n"
		   "  Convert it once nothing else writes to it. No earlier output was touched.",
		   name);
}

static int convert(const struct report_options *options)
{
	struct conversion *conversion = conversion_new(options, STDOUT_FILENO, stderr);
	int err = conversion_run(conversion);
	int status = conversion_is_slower(conversion) ? EXIT_SLOWER : EXIT_SUCCESS;

	conversion_free(conversion);
	return err ? EXIT_FAILURE : status;
}

static int lead(int argc, char **argv, const struct team *team)
{
	struct report_options options;
	int status = options_parse(&options, argc, argv);

	if (team && team->size > 1) {
		options.team = team;
		options.jobs = options.has_jobs ? options.jobs : 1;
	}
	/* Only a job of several processes has this rank, and has it once. */
	if (status == OPTIONS_OK && !team && options.inputs.n > 1 && launch_find().rank == 1)
		diag_warn("each of the launcher's processes converts all of its inputs\n"
			  "  To share the nodes among them, run pt-report-mpi.");
	if (status == OPTIONS_OK)
		status = convert(&options);
	cluster_dismiss(options.team);
	options_free(&options);
	return status;
}

int command_run(int argc, char **argv, const struct team *team)
{
	const struct sigaction on_bus_error = { .sa_sigaction = input_vanished,
						.sa_flags = SA_SIGINFO };
	struct context context;
	int status = EXIT_SUCCESS;

	context_init(&context, "pt-report", stderr);
	context.diag.end_job = team ? team->abort : NULL;

	struct context *outer = context_enter(&context);

	/* A limit on file size is a full disk like any other. */
	signal(SIGXFSZ, SIG_IGN);
	sigaction(SIGBUS, &on_bus_error, NULL);
	if (team && team->rank)
		cluster_serve(team);
	else
		status = lead(argc, argv, team);
	context_enter(outer);
	context_free(&context);
	return status;
}
